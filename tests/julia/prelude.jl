using Enzyme, Irlens, Reactant, Test

const X = [0.1 0.2 0.3; -0.4 0.5 0.7]
const SQUARE = [1.0 2.0; 3.0 5.0]

slope_loss(x) = sum(tan.(x))
slope(x) = Enzyme.gradient(Reverse, slope_loss, x)[1]
cropped(x) = Reactant.Ops.pad(Reactant.Ops.pad(exp.(x), zero_of(x); low=[-2]), zero_of(x); low=[2])
zero_of(_) = Reactant.constant(Float64, 0)
number(x) = convert(Float64, x)

"The traced call, before irlens is asked anything."
macro traced(words...)
    return Irlens.expand(identity, words, __module__, __source__)
end

"What `f()` gives, and what it prints."
function printing(f)
    return mktemp() do path, file
        value = redirect_stdout(f, file)
        flush(file)
        return value, read(path, String)
    end
end
