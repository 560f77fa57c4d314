"""Which generator and gamma to train with when some labels are wrong."""

from importlib.util import find_spec

import numpy as np
from losses import BY_HAND, VALUES, emitted

from symbolic_nbdpd.theory.generators import read_generator

GAMMAS = (0.25, 0.5, 1.0, 2.0, 4.0)
TASKS = ((10, 0.0), (10, 0.4), (100, 0.0), (100, 0.4))  # classes, and the share of wrong labels
SEPARATION = {10: 0.7, 100: 1.0}
EXAMPLES, FEATURES, HIDDEN, EPOCHS, BATCH, SEEDS = 3000, 20, 128, 30, 128, 3
INTRODUCTION = f"""## Noisy labels

Accuracy in % on clean test data, the mean of {SEEDS} seeds. The data are {EXAMPLES:,} points of normal clusters in
{FEATURES} dimensions; a wrong label is any other class. The network has {HIDDEN} hidden units, and Adam trains it for
{EPOCHS} epochs with no early stopping. The parameters are κ = 2, λ₁ = 1, λ₂ = 0.5 and t = 0.25.
"""


def accuracy(loss, classes, noise, seed):
    """On clean test data, of a network trained on normal clusters in which some labels were moved to another class."""
    import torch

    torch.set_num_threads(1)
    torch.manual_seed(seed)
    centres, truth = SEPARATION[classes] * torch.randn(classes, FEATURES), torch.randint(classes, (2, EXAMPLES))
    train, test = centres[truth] + torch.randn(2, EXAMPLES, FEATURES)
    labels = (truth[0] + (torch.rand(EXAMPLES) < noise) * torch.randint(1, classes, (EXAMPLES,))) % classes
    model = torch.nn.Sequential(torch.nn.Linear(FEATURES, HIDDEN), torch.nn.ReLU(), torch.nn.Linear(HIDDEN, classes))
    optimiser = torch.optim.Adam(model.parameters(), lr=0.005, fused=True)
    for _ in range(EPOCHS):
        for batch in torch.randperm(EXAMPLES).split(BATCH):
            optimiser.zero_grad()
            loss(model(train[batch]), labels[batch]).backward()
            optimiser.step()
    return (model(test).argmax(-1) == truth[1]).float().mean().item()


def row(title, loss):
    found = (np.mean([accuracy(loss, *task, seed) for seed in range(SEEDS)]) for task in TASKS)
    print(f"| {title} | {' | '.join(f'{100 * share:.1f}' for share in found)} |", flush=True)


def main():
    import torch

    print(INTRODUCTION)
    print(f"| Loss | γ | {' | '.join(f'{k} classes, {noise:.0%} wrong' for k, noise in TASKS)} |\n" + "|---" * 6 + "|")
    row("`cross_entropy` | 0", torch.nn.functional.cross_entropy)
    for name in BY_HAND:
        loss, values = emitted(name, "torch"), [VALUES[parameter] for parameter in read_generator(name).parameters]
        for gamma in GAMMAS:
            row(f"`{name}` | {gamma:g}", lambda x, y, loss=loss, given=(gamma, *values): loss(x, y, *given))


if __name__ == "__main__" and find_spec("torch"):
    main()
