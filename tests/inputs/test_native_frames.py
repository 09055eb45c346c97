"""The pass and the pattern in each shape of frame. The symbols are those of Enzyme's own library."""

import pytest

import irlens
import support

PASS = "(anonymous namespace)::DifferentiatePass::runOnOperation()"
CALLBACK = "llvm::function_ref<void (mlir::Operation*)>::callback_fn"
IN_THE_PASS = {
    "function_ref": "_ZN4llvm12function_refIFvPN4mlir9OperationEEE11callback_fnIZN12_GLOBAL__N_117DifferentiatePass14runOnOperationEvEUlS3_E_EEvlS3_",
    "walk": "_ZN4llvm12function_refIFvPN4mlir9OperationEEE11callback_fnIZNS1_6detail4walkILNS1_9WalkOrderE1ENS1_15ForwardIteratorEZN12_GLOBAL__N_117DifferentiatePass14runOnOperationEvE3$_1NS1_19FunctionOpInterfaceEvEENSt9enable_ifIXaantsr4llvm9is_one_ofIT2_S3_PNS1_6RegionEPNS1_5BlockEEE5valuesr3std7is_sameIT3_vEE5valueESL_E4typeES3_OT1_EUlS3_E_EEvlS3_",
    "lambda": "_ZZN12_GLOBAL__N_117DifferentiatePass14runOnOperationEvENK3$_0clEN4mlir19FunctionOpInterfaceE.cold",
    "std::function": "_ZNSt17_Function_handlerIFSt8optionalIbEPN4mlir9OperationEEZN12_GLOBAL__N_117DifferentiatePass14runOnOperationEvEUlS4_E_E9_M_invokeERKSt9_Any_dataOS4_",
    "std algorithm": "_ZSt9__find_ifIPN4mlir5ValueEZN12_GLOBAL__N_117DifferentiatePass14runOnOperationEvEUlS1_E_ET_S6_S6_T0_",
    "gdb": f"#3  0x00007f03 in void {CALLBACK}<{PASS}::{{lambda(mlir::Operation*)#1}}>(long, mlir::Operation*) () from /a/enzyme_call.so",
    "lldb": f"frame #3: 0x0000000103 libReactantExtra.dylib`void {CALLBACK}<{PASS}::$_0>(long, mlir::Operation*) + 52",
    "llvm": f"#3 0x000055d3 std::enable_if<!llvm::is_one_of<mlir::FunctionOpInterface, mlir::Block*>::value, void>::type mlir::detail::walk<(mlir::WalkOrder)1, mlir::ForwardIterator, {PASS}::'lambda'(mlir::FunctionOpInterface)>(mlir::Operation*) (/b/opt+0x3)",
    "debug build": f"callback_fn<{PASS}::<lambda(mlir::Operation*)> > at /src/STLFunctionalExtras.h:46 [inlined]",
    "file alone": "runOnOperation at /src/Passes/EnzymeMLIRPass.cpp:412",
}
IN_A_PATTERN = {
    "_ZN4llvm12function_refIFvN4mlir9stablehlo5AddOpEEE11callback_fnIZNK12_GLOBAL__N_110SliceSlice19matchAndRewriteImplENS2_7SliceOpERNS1_15PatternRewriterEEUlS3_E_EEvlS3_": (
        "slice_slice (SliceSlice)"
    ),
    "#2 0x02 in llvm::function_ref<void (mlir::stablehlo::AddOp)>::callback_fn<SliceSlice::matchAndRewriteImpl(mlir::stablehlo::SliceOp, mlir::PatternRewriter&) const::$_0>(long) () from /a/b.so": (
        "slice_slice (SliceSlice), on stablehlo.slice"
    ),
    "_ZNK4mlir6enzyme23CheckedOpRewritePatternINS_9stablehlo5AddOpE21ReduceSliceFusionBaseIS3_20AddReduceSliceFusionEE15matchAndRewriteES3_RNS_15PatternRewriterE": (
        "add_reduce_slice_fusion (AddReduceSliceFusion), on stablehlo.add"
    ),
    "#2 0x02 in mlir::stablehlo::(anonymous namespace)::ConvertLgammaOp::matchAndRewrite(mlir::chlo::LgammaOp, mlir::ConversionPatternRewriter&) const () from /a/b.so": (
        "class is ConvertLgammaOp, on chlo.lgamma"
    ),
    "_ZNK12_GLOBAL__N_113ConvertMaxMinIN4mlir5arith7MaxSIOpELNS2_13CmpIPredicateE4EE15matchAndRewriteES3_RNS1_15PatternRewriterE": (
        "class is ConvertMaxMin."
    ),
}


def crash(*frames):
    lines = (f"{f} at /a/libReactantExtra.so (unknown line)" if f[0] == "_" else f for f in frames)
    head = "[7] signal 11 (1): Segmentation fault\nin expression starting at /lab/Reactant/a.jl:9\n"
    return support.first_error(irlens.load(head + "\n".join(lines) + "\n"))


@pytest.mark.parametrize("frame", IN_THE_PASS.values(), ids=IN_THE_PASS)
def test_the_pass_is_the_class_whose_method_runs(frame):
    error = crash("_ZNK4mlir5Value13getDefiningOpEv", frame, "_ZN4mlir11PassManager3runEv")
    assert (error.kind, error.pass_name) == ("crash", "enzyme")


@pytest.mark.parametrize(("frame", "words"), IN_A_PATTERN.items(), ids=range(len(IN_A_PATTERN)))
def test_the_pattern_is_the_class_whose_method_rewrites(frame, words):
    error = crash(frame, "_ZN12_GLOBAL__N_116EnzymeHLOOptPass14runOnOperationEv")
    assert error.pass_name == "enzyme-hlo-opt" and words in error.message
    assert error.op != "stablehlo.add" or "add_reduce" in words


def test_a_lambda_of_the_pass_manager_names_no_pass():
    adaptor = "_ZN4llvm12function_refIFvN4mlir5ValueEEE11callback_fnIZNS1_6detail17OpToOpPassAdaptor14runOnOperationEbEUlvE_EEvl"
    assert "No frame in the paste names a pass" in crash(adaptor).in_full
    assert crash(adaptor, IN_THE_PASS["walk"]).pass_name == "enzyme"


def test_a_class_that_refers_to_an_earlier_name_is_left_to_the_next_frame():
    earlier = "_ZN4llvm12function_refIFvPN4mlir9OperationEP6HelperEE11callback_fnIZNS4_14runOnOperationEvEUlvE_EEvl"
    assert crash(earlier, IN_THE_PASS["lambda"]).pass_name == "enzyme"
