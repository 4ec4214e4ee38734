\\ The normal equations solved order by order in rational functions, as one would first script it.
coefficients(g, n) = my(s = g + O(h^(n+1))); vector(n+1, k, simplify(polcoef(s, k-1, h)));

bias(p, n, symmetric, grouped, offset, above, below, density, mu) =
{
  my(F = coefficients(density, n), A = coefficients(above / (below + O(h^(n+1))), n));
  my(hankel = vector(n+1, k, matrix(p+1, p+1, i, j, mu[i+j+k-2])));
  my(inverse = hankel[1]^-1, target = vector(p+1, j, offset^(j-1)), beta = vector(n));
  F /= F[1];
  for(k = p+1, n,
    my(t = sum(r = p+1, k, A[r+1] * F[k-r+1]) * hankel[k+1][, 1]);
    beta[k] = inverse * (t - sum(i = 1, k-p-1, F[i+1] * (hankel[i+1] * beta[k-i]), 0 * t));
    if(!symmetric || k % 2 == 0, print(k, " ", target * beta[k] - A[k+1] * offset^k)));
}
