"""Small models, each built on one library. A builder gives a loss and a maker of its arguments."""

import jax
import jax.numpy as jnp
import numpy as np

MODELS = {}


def model(library, what):
    def register(build):
        MODELS[library] = what, build
        return build

    return register


def normal(random, *shape, scale=1.0):
    return jnp.asarray(random.normal(size=shape) * scale, jnp.float32)


def like(random, tree, scale=0.3):
    return jax.tree.map(lambda leaf: normal(random, *leaf.shape, scale=scale), tree)


@model("tinygp", "a Gaussian process's likelihood")
def _():
    from tinygp import GaussianProcess, kernels

    t = jnp.linspace(0, 5, 24)

    def loss(p, y):
        kernel = jnp.exp(p["size"]) * kernels.Matern32(jnp.exp(p["length"]))
        return -GaussianProcess(kernel, t, diag=0.1 + jnp.exp(p["noise"])).log_probability(y)

    names = ("size", "length", "noise")
    return loss, lambda r: ({name: normal(r, scale=0.3) for name in names}, normal(r, 24))


@model("jraph", "graph attention")
def _():
    import jraph

    senders, receivers = np.random.default_rng(0).integers(0, 8, (2, 20))
    sizes = {"n_node": jnp.array([8]), "n_edge": jnp.array([20])}

    def loss(p, nodes):
        graph = jraph.GraphsTuple(nodes, None, receivers, senders, None, **sizes)
        layer = jraph.GAT(
            lambda x: x @ p["query"],
            lambda a, b, _: jax.nn.leaky_relu(jnp.concatenate([a, b], 1) @ p["logit"]),
            jax.nn.elu,
        )
        return (layer(graph).nodes ** 2).mean()

    return loss, lambda r: ({"query": normal(r, 4, 6), "logit": normal(r, 12, 1)}, normal(r, 8, 4))


@model("optimistix", "the root that Newton's method finds")
def _():
    import optimistix as optx

    def loss(a):
        def residual(y, a):
            return y + 0.3 * jnp.tanh(y[::-1]) - a

        root = optx.root_find(residual, optx.Newton(1e-6, 1e-6), jnp.zeros(3), a, throw=False)
        return (root.value**2).sum()

    return loss, lambda r: (normal(r, 3),)


@model("blackjax", "eight leapfrog steps")
def _():
    from blackjax.mcmc import integrators

    def loss(scale, position, momentum):
        def density(x):
            return -jnp.logaddexp(x * scale, -x * scale).sum() - (x**2).sum() / 2

        step = integrators.velocity_verlet(density, lambda p: (p**2).sum() / 2)
        state = integrators.new_integrator_state(density, position, momentum)
        state, _ = jax.lax.scan(lambda s, _: (step(s, 0.1), None), state, length=8)
        return (state.position**2).sum()

    return loss, lambda r: (normal(r, 3), normal(r, 3), normal(r, 3))


@model("jax-cfd", "two steps of Navier-Stokes on a 16 by 16 grid")
def _():
    from jax_cfd.base import boundaries, equations, grids

    grid = grids.Grid((16, 16), domain=((0, 2 * np.pi), (0, 2 * np.pi)))
    periodic = boundaries.periodic_boundary_conditions(2)
    step = equations.semi_implicit_navier_stokes(1.0, 0.01, 0.01, grid)

    def loss(velocity):
        fields = tuple(
            grids.GridVariable(grids.GridArray(part, offset, grid), periodic)
            for part, offset in zip(velocity, grid.cell_faces, strict=True)
        )
        return sum((field.data**2).mean() for field in step(step(fields)))

    return loss, lambda r: (normal(r, 2, 16, 16),)


@model("mujoco-mjx", "a step of a double pendulum")
def _():
    import mujoco
    from mujoco import mjx

    link = '<body pos="0 0 -.5"><joint axis="0 1 0"/><geom size=".1" pos="0 0 -.5" contype="0"/>'
    text = f"<mujoco><worldbody>{link * 2}</body></body></worldbody></mujoco>"
    system = mjx.put_model(mujoco.MjModel.from_xml_string(text))
    rest = mjx.make_data(system)

    def loss(angles, speeds):
        return (mjx.step(system, rest.replace(qpos=angles, qvel=speeds)).qvel ** 2).sum()

    return loss, lambda r: (normal(r, 2), normal(r, 2))


@model("diffrax", "an ODE, with adaptive steps")
def _():
    import diffrax

    def loss(w, start):
        term = diffrax.ODETerm(lambda t, y, w: jnp.tanh(w @ y))
        steps = diffrax.PIDController(1e-5, 1e-6)
        solved = diffrax.diffeqsolve(
            term, diffrax.Tsit5(), 0, 1, 0.1, start, w, stepsize_controller=steps
        )
        return (solved.ys**2).sum()

    return loss, lambda r: (normal(r, 3, 3), normal(r, 3))


@model("ott-jax", "Sinkhorn's transport plan")
def _():
    from ott.geometry import pointcloud
    from ott.solvers import linear

    def loss(x, y):
        plan = linear.solve(pointcloud.PointCloud(x, y, epsilon=0.5), threshold=1e-5).matrix
        return (plan**2).sum()

    return loss, lambda r: (normal(r, 6, 2), normal(r, 5, 2))


@model("distrax", "a spline flow's likelihood")
def _():
    import distrax

    def loss(knots, x):
        spline = distrax.RationalQuadraticSpline(knots, -4.0, 4.0)
        return -distrax.Transformed(distrax.Normal(0.0, 1.0), spline).log_prob(x).mean()

    return loss, lambda r: (normal(r, 13, scale=0.5), normal(r, 16))


@model("dm-haiku", "an LSTM over twelve steps")
def _():
    import haiku as hk

    @hk.without_apply_rng
    @hk.transform
    def net(x):
        core = hk.LSTM(8)
        return (hk.dynamic_unroll(core, x, core.initial_state(2))[0] ** 2).mean()

    params = net.init(jax.random.key(0), jnp.zeros((12, 2, 3)))
    return net.apply, lambda r: (like(r, params), normal(r, 12, 2, 3))


@model("rlax", "a V-trace loss")
def _():
    import rlax

    def loss(values, rewards, ratios):
        discounts = jnp.full(10, 0.9)
        errors = rlax.vtrace(values[:-1], values[1:], rewards, discounts, jnp.exp(ratios))
        return rlax.huber_loss(errors).mean()

    return loss, lambda r: (normal(r, 11), normal(r, 10), normal(r, 10, scale=0.3))


@model("interpax", "a cubic spline through 12 points")
def _():
    import interpax

    knots = jnp.linspace(-4, 4, 12)

    def loss(heights, at):
        return (interpax.interp1d(at, knots, heights, "monotonic", extrap=True) ** 2).sum()

    return loss, lambda r: (normal(r, 12), normal(r, 7))


@model("flax", "a convolution with max pooling and attention")
def _():
    from flax import linen as nn

    class Net(nn.Module):
        @nn.compact
        def __call__(self, images):
            x = nn.max_pool(nn.relu(nn.Conv(4, (3, 3))(images)), (2, 2), (2, 2))
            x = nn.MultiHeadDotProductAttention(2)(nn.LayerNorm()(x.reshape(2, -1, 4)))
            return -nn.log_softmax(nn.Dense(3)(x.mean(1)))[:, 0].mean()

    params = Net().init(jax.random.key(0), jnp.zeros((2, 8, 8, 1)))
    return Net().apply, lambda r: (like(r, params), normal(r, 2, 8, 8, 1))


@model("numpyro", "a hierarchical model's log density")
def _():
    import numpyro
    from numpyro import distributions
    from numpyro.infer.util import potential_energy

    def schools(seen):
        spread = numpyro.sample("spread", distributions.HalfCauchy(5.0))
        freedom = numpyro.sample("freedom", distributions.Gamma(2.0, 0.5))
        effects = numpyro.sample("effects", distributions.Normal(jnp.zeros(8), spread))
        numpyro.sample("seen", distributions.StudentT(freedom, effects, 1.0), obs=seen)

    def loss(params, seen):
        return potential_energy(schools, (seen,), {}, params)

    return loss, lambda r: (
        {"spread": normal(r), "freedom": normal(r), "effects": normal(r, 8)},
        normal(r, 8),
    )


@model("optax", "the CTC loss")
def _():
    import optax

    labels = jnp.array([[1, 2, 2], [3, 1, 2]])

    def loss(logits):
        return optax.ctc_loss(logits, jnp.zeros((2, 8)), labels, jnp.zeros((2, 3))).mean()

    return loss, lambda r: (normal(r, 2, 8, 4),)
