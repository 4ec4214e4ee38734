\\ The method of ring.py, in PARI/GP.
derivatives(g, n) = my(s = g + O(h^(n+1))); vector(n+1, k, simplify(polcoef(s, k-1, h)) * (k-1)!);

bias(p, n, symmetric, grouped, offset, above, below, density, mu) =
{
  my(F = derivatives(density, n), M = derivatives(above, n), B = derivatives(below, n));
  my(last = n-p-1, d = vector(last+1), dot = vector(last+1), c = matrix(n, last+1));
  for(r = 0, n,
    my(s = M[r+1]);
    for(i = 0, r-1, s = s*B[1] - binomial(r, i) * B[r-i+1] * M[i+1]);
    M[r+1] = s);
  my(carried = (r, l, d, dot) -> my(s = 0);
    for(i = 0, l-1, s = s*d[i+1] + (binomial(l, i) * F[l-i+1]) * dot[i+1][r+l-i+1]); s);
  for(l = 0, last,
    my(J = [j | j <- [0..p], !symmetric || (j+l) % 2 == 0]);
    my(S = matrix(#J, #J, i, j, mu[J[i]+J[j]+1]), D = matdet(S), A = matadjoint(S));
    if(type(D) != "t_POL", A /= D; D = 1);
    my(w = A * vectorv(#J, i, if(l, -carried(J[i], l, d, dot), offset^J[i])));
    d[l+1] = D * F[1];
    dot[l+1] = vector(n-l+1, q, sum(i = 1, #J, w[i] * mu[J[i]+q]));
    for(r = p+1, n-l, if(!symmetric || (r+l) % 2 == 0,
      c[r, l+1] = F[1] * dot[l+1][r+1] + d[l+1] * if(l, carried(r, l, d, dot), -offset^r))));
  for(k = p+1, n, if(!symmetric || k % 2 == 0,
    my(s = 0, under = Str(k!, "*(", B[1], ")^", k+1));
    for(l = 0, k-p-1,
      my(weight = binomial(k, l) * M[k-l+1] * B[1]^l);
      under = Str(under, "*(", d[l+1], ")");
      if(grouped, print(k, " (", weight, ")*(", c[k-l, l+1], ")/(", under, ")"),
        s = s*d[l+1] + weight * c[k-l, l+1]));
    if(!grouped, print(k, " (", s, ")/(", under, ")"))));
}
