"""Local polynomial fits to many samples at once.

A fit needs only sums over its observations, so a sample may arrive in any number of blocks.
"""

from math import factorial
from typing import NamedTuple

import numpy as np

# A moment matrix that is this close to singular has an inverse with no correct digits.
SINGULAR = 1e-13


class Basis:
    """Polynomials in u that are orthonormal under the given weights, lowest degree first.

    Powers of u would lose most of their digits at a high degree or in a cut window.
    """

    def __init__(self, degree: int, u: np.ndarray, weights: np.ndarray) -> None:
        weights = weights / weights.sum()
        self.size, self._centre = degree + 1, weights @ u
        self._spread = np.sqrt(weights @ (u - self._centre) ** 2)
        powers = self._powers(u[None])[0]
        self._change = np.linalg.inv(np.linalg.qr((powers * np.sqrt(weights)).T, mode="r")).T

    def _powers(self, u: np.ndarray) -> np.ndarray:
        powers, z = np.ones((len(u), self.size, u.shape[1])), (u - self._centre) / self._spread
        for j in range(1, self.size):
            np.multiply(powers[:, j - 1], z, out=powers[:, j])
        return powers

    def at(self, u: np.ndarray) -> np.ndarray:
        """Indexed by sample, polynomial and observation."""
        return self._change @ self._powers(u)

    def derivative(self, order: int) -> np.ndarray:
        """Of each polynomial, at u = 0."""
        z = -self._centre / self._spread
        powers = [
            factorial(j) / factorial(j - order) * z ** (j - order) if j >= order else 0.0
            for j in range(self.size)
        ]
        return self._change @ powers / self._spread**order


class Fits(NamedTuple):
    """One value for each sample; nan where it has no fit. Derivatives are with respect to u."""

    estimate: np.ndarray
    # The mean and the variance of the estimate, given the design points.
    mean: np.ndarray
    variance: np.ndarray
    # The sum of the squared weights on the responses.
    amplification: np.ndarray
    # The moment matrix's smallest eigenvalue, over the size of its terms.
    regularity: np.ndarray


class Sums:
    """Over each sample: K, K² and K²σ² times products of the basis; K·m and K·ε times the basis."""

    def __init__(self, basis: Basis, samples: int) -> None:
        self._basis = basis
        self._matrices = np.zeros((3, samples, basis.size, basis.size))
        self._vectors = np.zeros((samples, basis.size, 2))
        self._sizes = np.zeros((samples, basis.size))
        self.weighted_points = np.zeros(samples, int)

    def add(
        self,
        u: np.ndarray,
        kernel: np.ndarray,
        m: np.ndarray,
        noise: np.ndarray,
        variance: np.ndarray,
    ) -> None:
        """Each array has a row for each sample. A kernel weight of 0 pads a short row."""
        values = self._basis.at(u)
        weighted = values * kernel[:, None]
        for total, factor in zip(
            self._matrices, (values, weighted, weighted * variance[:, None]), strict=True
        ):
            total += weighted @ factor.swapaxes(1, 2)
        self._vectors += weighted @ np.stack([m, noise], axis=2)
        self._sizes += np.abs(weighted * values).sum(axis=2)
        self.weighted_points += np.count_nonzero(kernel, axis=1)

    def fits(self, degree: int, deriv: int) -> Fits:
        size = degree + 1
        moments, squared, noisy = self._matrices[:, :, :size, :size]
        eigenvalues, vectors = np.linalg.eigh(moments)
        with np.errstate(all="ignore"):
            regularity = np.abs(eigenvalues).min(axis=1) / self._sizes[:, :size].max(axis=1)
            eigenvalues[(self.weighted_points < size) | ~(regularity > SINGULAR)] = np.nan
        functional = self._basis.derivative(deriv)[:size]
        row = np.einsum("sij,sj->si", vectors, functional @ vectors / eigenvalues)
        mean, noise = np.einsum("si,sik->ks", row, self._vectors[:, :size])
        variance, amplification = (
            np.einsum("si,sij,sj->s", row, matrix, row) for matrix in (noisy, squared)
        )
        return Fits(mean + noise, mean, variance, amplification, regularity)
