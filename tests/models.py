"""Small neural networks in plain JAX. Each returns a loss and its arguments."""

import jax
import jax.numpy as jnp
import numpy as np


def _maker(seed=0):
    random = np.random.default_rng(seed)
    return lambda *shape: jnp.asarray(random.normal(size=shape) / np.sqrt(shape[0]), jnp.float32)


def _cross_entropy(logits, labels):
    return -jnp.mean(
        jnp.sum(jax.nn.log_softmax(logits) * jax.nn.one_hot(labels, logits.shape[-1]), -1)
    )


def mlp():
    new = _maker()

    def loss(layers, x, labels):
        for w, b in layers[:-1]:
            x = jax.nn.relu(x @ w + b)
        return _cross_entropy(x @ layers[-1][0] + layers[-1][1], labels)

    layers = [(new(6, 16), new(16)), (new(16, 16), new(16)), (new(16, 3), new(3))]
    return loss, (layers, new(5, 6), jnp.array([0, 2, 1, 1, 0]))


def cnn():
    new = _maker()

    def loss(p, x, labels):
        for kernel in p["kernels"]:
            x = jax.lax.conv_general_dilated(
                x, kernel, (1, 1), "SAME", dimension_numbers=("NHWC", "HWIO", "NHWC")
            )
            x = jax.lax.reduce_window(
                jax.nn.relu(x), -jnp.inf, jax.lax.max, (1, 2, 2, 1), (1, 2, 2, 1), "VALID"
            )
        return _cross_entropy(x.reshape(len(x), -1) @ p["head"], labels)

    p = {"kernels": [new(3, 3, 2, 4), new(3, 3, 4, 4)], "head": new(16, 3)}
    return loss, (p, new(2, 8, 8, 2), jnp.array([1, 2]))


def transformer(layers=2, middle=lambda x: x):
    """`middle` is applied to the activations after half of the layers."""
    new = _maker()

    def norm(x):
        centred = x - x.mean(-1, keepdims=True)
        return centred * jax.lax.rsqrt((centred**2).mean(-1, keepdims=True) + 1e-5)

    def loss(p, tokens):
        x = p["embed"][tokens]
        for number, block in enumerate(p["blocks"]):
            q, k, v = (jnp.einsum("td,dhe->hte", norm(x), block[name]) for name in "qkv")
            scores = jnp.where(jnp.tri(len(x), dtype=bool), q @ k.transpose(0, 2, 1) / 2, -1e9)
            x = x + jnp.einsum("hte,hed->td", jax.nn.softmax(scores) @ v, block["o"])
            x = x + jax.nn.gelu(norm(x) @ block["up"]) @ block["down"]
            if number == (layers - 1) // 2:
                x = middle(x)
        return _cross_entropy(norm(x) @ p["embed"].T, jnp.roll(tokens, -1))

    def block():
        attention = {name: new(8, 2, 4) for name in "qkv"}
        return {**attention, "o": new(2, 4, 8), "up": new(8, 16), "down": new(16, 8)}

    p = {"embed": new(11, 8), "blocks": [block() for _ in range(layers)]}
    return loss, (p, jnp.array([3, 1, 4, 1, 5, 9]))


def rnn():
    new = _maker()

    def loss(w, xs):
        return jax.lax.scan(lambda h, x: (jnp.tanh(h @ w + x), None), jnp.ones(4, w.dtype), xs)[
            0
        ].sum()

    return loss, (new(4, 4), new(6, 4))


def three_faults(x):
    """A `middle` with a missing rule, a wrong rule and a dropped one."""
    x = x + jnp.tan(jnp.tanh(x))
    x = x + jnp.arctanh(jnp.tanh(x) / 2)
    return x * jax.lax.stop_gradient(jnp.cos(x))
