"""The map kernels again, one row and one member at a time, in double precision."""

import numpy as np


def node_outputs(x, prototypes, levels, slopes):
    offsets = x - prototypes
    return np.sum(offsets**2, axis=1), levels + np.sum(slopes * offsets, axis=1)


def gates(distances, softness):
    shares = (1 + distances / softness) ** -4.0 if softness else distances == distances.min()
    shares = shares if softness else shares & (np.cumsum(shares) == 1)
    return shares / shares.sum()


def member_output(members, m, row):
    nodes, dims = members.sizes[m]
    distances, outputs = node_outputs(
        row[members.subspaces[m, :dims]].astype(float),
        members.prototypes[m, :nodes, :dims],
        members.levels[m, :nodes],
        members.slopes[m, :nodes, :dims],
    )
    return gates(distances, members.softness[m]) @ outputs


def predict(ensemble, X):
    scaling, members = ensemble.scaling, ensemble.members
    Z = (X - scaling.feature_mean) / scaling.feature_scale
    if scaling.knots.size:
        Z = np.transpose(list(map(np.interp, Z.T, scaling.knots, scaling.knot_values)))
    outputs = [[member_output(members, m, z) for m in range(len(members))] for z in Z]
    return outputs @ members.weights * scaling.target_scale + scaling.target_mean


def train_prototypes(rule, X, rates, start, steps, orders, step_sizes, widths, exponent):
    W = start.astype(float)
    for order, step_size, width in zip(orders, step_sizes, widths, strict=True):
        if rule == "fuzzy-c-means":
            closeness = (np.sum((X[:, None] - W) ** 2, axis=2) + 1e-12) ** (-1 / (exponent - 1))
            weights = (closeness / closeness.sum(axis=1, keepdims=True)) ** exponent
            weights *= rates[:, None]
            W = weights.T @ X / weights.sum(axis=0)[:, None]
            continue
        for row in order:
            x, rate = X[row], step_size * rates[row]
            distances = np.sum((x - W) ** 2, axis=1)
            if rule == "mlsim":
                winner = np.argmax(W @ x / np.linalg.norm(W, axis=1))
                e = x - W[winner]
                size = rate * np.abs(e) ** (exponent - 1)
                size = size if exponent == 1 else np.minimum(size, np.abs(e))
                W += np.exp(-1.0 * steps[winner] / width)[:, None] * np.sign(e) * size
            else:
                r = steps[distances.argmin()] if rule == "som" else distances.argsort().argsort()
                W += rate * np.exp(-1.0 * r / width)[:, None] * (x - W)
    return W


def grow_gas(X, rates, pair, most, orders, step_size, share, interval, oldest, split, decay):
    """Fritzke's algorithm on dictionaries. Returns the nodes in the order of their slots."""
    W, errors, ages = dict(enumerate(pair.astype(float))), {0: 0.0, 1: 0.0}, {frozenset((0, 1)): 0}

    def neighbours(node):
        return sorted(other for edge in ages if node in edge for other in edge - {node})

    for turn, row in enumerate(orders.ravel(), 1):
        if rates[row]:
            distance = {node: np.sum((X[row] - w) ** 2) for node, w in W.items()}
            winner, second = sorted(W, key=distance.get)[:2]
            errors[winner] += distance[winner]
            ages[frozenset((winner, second))] = -1
            W[winner] += step_size * (X[row] - W[winner])
            for node in neighbours(winner):
                W[node] += step_size * share * (X[row] - W[node])
                ages[edge := frozenset((winner, node))] += 1
                if ages[edge] > oldest:
                    del ages[edge]
                    if not neighbours(node):
                        del W[node], errors[node]
        errors = {node: error * (1 - decay) for node, error in errors.items()}
        if turn % interval == 0 and len(W) < most:
            worst = max(sorted(W), key=errors.get)
            partner, new = max(neighbours(worst), key=errors.get), min(set(range(most)) - set(W))
            W[new] = (W[worst] + W[partner]) / 2
            del ages[frozenset((worst, partner))]
            ages[frozenset((worst, new))] = ages[frozenset((partner, new))] = 0
            errors[worst] *= 1 - split
            errors[partner] *= 1 - split
            errors[new] = (errors[worst] + errors[partner]) / 2
    return np.array([W[node] for node in sorted(W)])


def train_outputs(X, y, subspaces, rates, W, steps, own, shared, floor, orders, sizes, widths):
    levels, slopes = np.zeros(W.shape[:2]), np.zeros(W.shape)
    for order, step_size, width in zip(orders, sizes, widths, strict=True):
        for row in order:
            views = [
                node_outputs(X[row, s], W[m], levels[m], slopes[m]) for m, s in enumerate(subspaces)
            ]
            outputs = np.array([values[distances.argmin()] for distances, values in views])
            errors = own * (y[row] - outputs) + shared[:, row] * (y[row] - outputs.mean())
            for m, (distances, _) in enumerate(views):
                pull = np.exp(-1.0 * steps[m, distances.argmin()] / width)
                pull *= step_size * rates[m, row] * errors[m]
                levels[m] += pull
                offsets = X[row, subspaces[m]] - W[m]
                slopes[m] += (pull / np.maximum(distances, floor))[:, None] * offsets
    return levels, slopes


def solve_member(X, residual, weights, prototypes, softness, level_ridge, slope_ridge):
    shares = np.array([gates(np.sum((x - prototypes) ** 2, axis=1), softness) for x in X])
    levels, slopes = [], []
    for w, prototype in zip(shares.T * weights, prototypes, strict=True):
        centred = X - (mean := w @ X / w.sum())
        ridge = (slope_ridge * softness + 1e-4 * w.sum()) * np.eye(X.shape[1])
        slopes.append(np.linalg.solve(centred.T * w @ centred + ridge, centred.T * w @ residual))
        levels.append(w @ residual / (w.sum() + level_ridge) + slopes[-1] @ (prototype - mean))
    return np.array(levels), np.array(slopes)
