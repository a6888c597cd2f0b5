"""The von Mises-Fisher distribution on the unit sphere, with gradients as in Davidson et al. (2018)."""

import math

import numpy as np
import torch
from scipy.special import ive
from torch import Tensor
from torch.nn.functional import normalize

_PROPOSALS = 32  # for each sample. Most are accepted, so all of them together never fail in practice.


def sample(mean: Tensor, concentration: Tensor) -> Tensor:
    """Draws unit vectors [rows, size], by Wood's (1994) rejection sampling of the cosine to the mean."""
    free, kappa = mean.shape[1] - 1, concentration.double()[:, None]
    b = free / (2 * kappa + (4 * kappa**2 + free**2).sqrt())
    half = torch.full((len(mean), _PROPOSALS), free / 2, dtype=torch.double, device=mean.device)
    beta = torch.distributions.Beta(half, half).sample()
    cosines, mode = (1 - (1 + b) * beta) / (1 - (1 - b) * beta), (1 - b) / (1 + b)
    log_ratio = kappa * (cosines - mode) + free * ((1 - mode * cosines) / (1 - mode**2)).log()
    accepted = log_ratio >= torch.rand_like(beta).log()
    cosine = cosines.gather(1, accepted.int().argmax(1, keepdim=True)).float()
    noise = torch.randn_like(mean)
    sideways = normalize(noise - (noise * mean).sum(1, keepdim=True) * mean)
    return cosine * mean + (1 - cosine**2).clamp(min=1e-12).sqrt() * sideways


def divergence_from_uniform(concentration: Tensor, size: int) -> Tensor:
    """Returns each row's KL divergence. torch lacks these Bessel functions, so the slope is given by hand."""
    kappa, order = concentration.detach().cpu().double().numpy(), size / 2 - 1
    bessel = ive(order, kappa)  # scaled by exp(-kappa)
    cosine = ive(order + 1, kappa) / bessel  # the expected one, between a sample and the mean
    value = kappa * (cosine - 1) + order * np.log(kappa / 2) - np.log(bessel) - math.lgamma(size / 2)
    slope = kappa * (1 - cosine**2) - (size - 1) * cosine
    return concentration.new_tensor(value) + concentration.new_tensor(slope) * (concentration - concentration.detach())
