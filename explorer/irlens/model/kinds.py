"""The kinds of finding. The manual's page on them is made from this file."""

from enum import StrEnum
from typing import Literal

FoundBy = Literal["compiling", "verify", "reading"]


class Kind(StrEnum):
    """What a finding is about. Each equals its name as it is printed, such as `"crash"`."""

    found_by: FoundBy
    expected: str
    """What should have happened, for a bug report. Empty if it is no fault of the compiler's."""
    about: str
    """What it means, and what to do about it."""

    def __new__(
        cls, name: str, found_by: FoundBy = "reading", expected: str = "", about: str = ""
    ) -> "Kind":
        kind = str.__new__(cls, name)
        kind._value_, kind.found_by, kind.expected, kind.about = name, found_by, expected, about
        return kind

    @classmethod
    def _missing_(cls, name: object) -> "Kind | None":
        """A trace that a later irlens saved may hold a kind that this one lacks."""
        if not isinstance(name, str):
            return None
        kind = str.__new__(cls, name)
        vars(kind).update(_name_=name, _value_=name, found_by="reading", expected="", about="")
        return kind

    def __repr__(self) -> str:
        return repr(self.value)

    MISSING_DERIVATIVE = (
        "missing-derivative",
        "compiling",
        "The module is differentiated.",
        """Enzyme has no rule for an active op (`jnp.tan`), or its rule does not cover this use
        (the `reduce_window` of `jnp.cumprod`). There is one finding for each cause, so copies of an
        op from one line are one. Repair gives Enzyme JAX's rule; `trace.activity(finding)` shows
        why the op is active. Nested AD fails in this way if the inner derivative still holds its
        tape, and then `remedies` has the `postpasses` that were tried.""",
    )
    UNRAISED_OP = (
        "unraised-op",
        "compiling",
        "The pipeline leaves only StableHLO and CHLO ops.",
        """The final module holds another op, such as `arith.constant`. It is an error if the
        module is bound for XLA and the pipeline differentiates or raises, and otherwise a note.
        `pass_name` made the op. For `arith`, append `arith-raise{stablehlo=true}`; for a kernel,
        use the pipeline `raise`. `func` ops, Shardy's annotations and ops that Reactant lowers
        later are allowed.""",
    )
    NOT_COMPILABLE = (
        "not-compilable",
        "compiling",
        "XLA compiles the pipeline's result.",
        """XLA refuses the final module, such as the gradient of a loop whose trip count is known
        only at run time. `op` and `source` name your op that led to it. `verify` always asks XLA;
        `findings` does only on a sign, such as a dynamic size that a pass made. `verify` also
        reports it if XLA aborts. What your own process may have, such as a custom call's handler or
        more devices, is not reported.""",
    )
    UNBATCHABLE_OP = (
        "unbatchable-op",
        "compiling",
        "The function is batched.",
        """An error if `enzyme-batch` fails on an op, as for `lax.cond`. A note if it runs the op
        in a loop over the batch, or if only unrolling spared a `while` from that.""",
    )
    INVALID_IR = (
        "invalid-ir",
        "compiling",
        "The module is valid after every pass.",
        """A pass made malformed IR, as `enzyme` does for `jnp.sort`, or the final module does not
        parse once it is printed. If `pass_name` is None, the input itself is malformed or cut off;
        it is still shown.""",
    )
    PASS_FAILURE = (
        "pass-failure",
        "compiling",
        "The pipeline runs without an error.",
        "A pass reported some other failure, such as `enzyme-wrap{infn=f}` where there is no `@f`.",
    )
    CRASH = (
        "crash",
        "compiling",
        "The pipeline runs without an error.",
        """The compiler died. The op is named if the compiler gave a location. `enzyme` crashes on
        a float32 `lax.scan` of five or more steps; `jax_enable_x64` or a repair avoids that.""",
    )
    TIMEOUT = (
        "timeout",
        "compiling",
        "The pipeline ends.",
        """The compiler passed its limit of time or memory. In a `patterns` step, the usual cause
        is two patterns that undo each other.""",
    )
    OUT_OF_MEMORY = (
        "out-of-memory",
        "verify",
        "",
        """XLA sets aside more memory for the final stage than the device has. `verify` and
        `profile` see that without running it, and name the largest values with their lines. From
        a pasted error it gives the size, and the largest buffer and its line if XLA listed them;
        one request may be for all the temporaries together.""",
    )
    IGNORED_CHECKPOINT = (
        "ignored-checkpoint",
        "compiling",
        "",
        """A note: the traced function calls `jax.checkpoint`, which lowering loses, so it saves
        no memory under Enzyme. Use `irlens.checkpointed` on the loop. `detail` lists the calls.""",
    )
    LARGE_TAPE = (
        "large-tape",
        "compiling",
        "",
        """A note: one loop keeps over 1 MB for the reverse sweep, and over 100 times its own
        state. A loop whose trip count is known only at run time gets none.""",
    )
    ZERO_GRADIENT = (
        "zero-gradient",
        "compiling",
        "",
        """A note: nothing active reaches the result, as in `jnp.round(x).sum()`. It stands at the
        op that stops the derivative. It is looked for only if AD added no more ops than a copy of
        the function has, so it misses a zero derivative beside one that is not zero.
        It is a warning if every seed or tangent of an AD op in the input is a constant zero.""",
    )
    WRONG_VALUE = (
        "wrong-value",
        "verify",
        "The module computes the same before and after the pipeline.",
        """A stage's results differ from the input stage's, a batched call from a loop, or a
        sharded run from one on one device; or a `check` op fails. It names the first wrong stage
        and op. It is a warning if only the rounding changed, or what happens to a NaN. `pass_name`
        is `xla` if one of XLA's own passes is wrong; for `algsimp`, that is a warning unless
        StableHLO's interpreter confirms it. Results that differ from `expect` have none.""",
    )
    WRONG_GRADIENT = (
        "wrong-gradient",
        "verify",
        "The derivative agrees with finite differences, and no pass changes it.",
        """An op's rule is wrong, as for `chlo.atanh`, or a pass changed the derivative; or Enzyme
        and JAX differ, and neither a kink nor a dropped rule explains it; or it is not the one
        in `expect`.""",
    )
    OUT_OF_BOUNDS = (
        "out-of-bounds",
        "verify",
        "A kernel that stays inside its buffers does so after every pass.",
        """A kernel reads or writes outside a buffer, or outside one dimension of a memref. Raised
        code clamps or drops such an access, so later stages are not compared. If `pass_name` is
        None, the kernel does so as you wrote it: guard the access, or launch fewer threads.""",
    )
    DROPPED_RULE = (
        "dropped-rule",
        "verify",
        "The derivative is the one that JAX gives.",
        """StableHLO has no `stop_gradient`, `custom_vjp` or `custom_jvp`, so Enzyme differentiates
        the code behind them. irlens finds the line by having JAX differentiate without each rule,
        which needs a traced function. A rule that is reached and changes nothing is not reported.
        One that no input reaches is, until `inputs` reach it. Repair gives Enzyme the rule.""",
    )
    GRADIENT_CONVENTION = (
        "gradient-convention",
        "verify",
        "",
        """A warning that the input sits on a kink, where there is no one derivative: for `relu`
        at 0, Enzyme gives 1 and JAX 0. The difference is gone on inputs nearby, but matters if
        weights start or stay there. So is a rule that differs only for invalid indices. A
        maximum that is counted once for each tie is on no side: that is a `wrong-gradient`.""",
    )
    NON_FINITE = (
        "non-finite",
        "verify",
        "The derivative is finite.",
        """A result has a NaN or an infinity on your own arguments: an error in a derivative, else
        a warning. The element is followed back to your op that causes it; iterations count from 0.
        Each of `remedies` went through the whole pipeline, but finite need not be right, so check
        the value. No pass is guilty, so there is nothing to reduce. A mask of constant `-inf` is no
        finding. Past 1,000 iterations or 256 MB of values, the first op to make a NaN is named.
        Through a convolution, sort, scatter or custom call, another element may be followed.""",
    )
    LEFT_OUT = (
        "left-out",
        "reading",
        "",
        """A warning that the run went on without patterns, passes or options that this Enzyme
        lacks, or without a pipeline that could not be read. `detail` has each with the nearest
        name. As a note, it says that a pass in a Reactant dump was made harmless.""",
    )
    SYNTAX_UPGRADE = (
        "syntax-upgrade",
        "reading",
        "",
        """A note that irlens changed the input so that it parses: a renamed op, an elided
        constant, ops with no function, or HLO. `detail` has each line before and after. An
        attribute that is only spelled another way now gets no note.""",
    )
    NOT_CHECKED = (
        "not-checked",
        "reading",
        "",
        """A note on what irlens did not look at, and why. It is a warning if Enzyme is not
        installed, if a failure that the input tells of does not show, or if a pass deleted the
        whole module, which happens when no function is public.""",
    )
