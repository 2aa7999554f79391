"""A genetic algorithm on the bilevel problem, after the idea of Agor and Özaltın.

A chromosome is a set of attributes, and its fitness the validation score of its SVM. Each count has
a population of its own, of sets within that count. They breed in turn, so that time is shared
evenly, and take mates from one another.
"""

from collections.abc import Iterator

import numpy as np

from churnsift.core.base.control import Control
from churnsift.core.comparison.methods.base import Counts, FittedModel
from churnsift.core.comparison.methods.svm import leaderboard_models
from churnsift.core.comparison.methods.tuning import c1_turns
from churnsift.core.selection.bilevel.followers import Followers
from churnsift.core.selection.bilevel.leaderboard import Leaderboard
from churnsift.core.selection.problem import SelectionProblem
from churnsift.core.svm.fit import Subset

POPULATION = 12
PATIENCE = 15  # generations in which no population gets a better best set
MIGRATION = 0.2  # the chance that a mate comes from any population
MUTATION = 0.5  # the chance of gaining an attribute, and half of it of losing one


def _child(a: Subset, b: Subset, count: int, size: int, random: np.random.Generator) -> Subset:
    """Uniform crossover and mutation, repaired to between 1 and `count` attributes."""
    genes = {j for j in sorted({*a, *b}) if (j in a and j in b) or random.random() < 0.5}
    if genes and random.random() < MUTATION / 2:
        genes.remove(int(random.choice(sorted(genes))))
    if not genes or random.random() < MUTATION:
        genes.add(int(random.integers(size)))
    return tuple(sorted(random.permutation(sorted(genes))[:count].tolist()))


def _evolve(problem: SelectionProblem, counts: Counts, control: Control) -> Leaderboard:
    """Breed until no population improves any more, and return every set that was scored."""
    followers, size = Followers.of(problem), len(problem.dataset.names)
    random = np.random.default_rng(problem.settings.seed % 2**32)
    fitness: dict[Subset, float] = {}
    by_support: dict[Subset, float] = {}  # fitness by the attributes that the SVM really uses
    populations: dict[int, list[Subset]] = {count: [] for count in counts}

    def parent(count: int) -> Subset:
        """Tournament selection: the better of two, since a population is sorted best first."""
        population = populations[count]
        return population[random.integers(len(population), size=2).min()]

    def offspring(count: int) -> Subset:
        if births < POPULATION:
            return tuple(sorted(random.permutation(size)[:count].tolist()))
        mate = int(random.choice(counts)) if random.random() < MIGRATION else count
        return _child(parent(count), parent(mate), count, size, random)

    births = improved = 0  # births in each population: so far, and at the last improvement
    while births < improved + PATIENCE * POPULATION:
        for count, population in populations.items():
            if control.is_cancelled:
                return Leaderboard(by_support)
            if (child := offspring(count)) not in fitness:
                support, fitness[child] = followers.score(child)
                by_support[support] = fitness[child]
            if not population or fitness[child] > fitness[population[0]]:
                improved = births
            ranked = sorted({*population, child}, key=lambda s: (-fitness[s], len(s), s))
            populations[count] = ranked[:POPULATION]
        births += 1
    return Leaderboard(by_support)


def genetic(problem: SelectionProblem, counts: Counts, control: Control) -> Iterator[FittedModel]:
    """The fittest set within each count, at each C1."""
    for variant, turn in c1_turns(problem, control):
        yield from leaderboard_models(variant, _evolve(variant, counts, turn), counts)
