"""What a device's compiler is given."""

import re
from types import SimpleNamespace

import pytest

from opmatrix.kernels.plan import Program, Traits
from opmatrix.kernels.source import FOLDER
from opmatrix.runtime.devices import Device
from opmatrix.runtime.opencl import cl
from opmatrix.runtime.programs import Programs
from opmatrix.runtime.results import DeviceInfo
from tests.runtime.other_devices import engine_with

GPU = Traits(is_gpu=True, has_ptx=False, compute_units=8)
EXACT = cl.device_fp_config.CORRECTLY_ROUNDED_DIVIDE_SQRT
# The reserved words of OpenCL C for which the kernels have no proper use. Most compilers let them pass as names.
RESERVED = re.compile(
    r"quad\d*|bool\d+|complex|imaginary|(float|double)\d+x\d+|(__)?(generic|read_only|write_only|read_write)"
    r"|uniform|pipe|auto|register|extern|image[123]d\w*_t|(sampler|queue|ndrange|clk_event|reserve_id|event)_t"
    r"|(u?char|u?short|u?int|u?long|half|float|double)(?!(2|3|4|8|16)$)\d+"
)


def programs_for(version, language, listed=(), fp_config=0):
    """Only a device of OpenCL 3.0 lists its languages."""
    handle = SimpleNamespace(
        version=f"OpenCL {version} maker",
        opencl_c_version=f"OpenCL C {language} ",
        extensions="cl_khr_integer_dot_product",
        single_fp_config=fp_config,
        platform=SimpleNamespace(version=""),
    )
    if listed:
        handle.opencl_c_all_versions = [SimpleNamespace(version=major << 22 | minor << 12) for major, minor in listed]
    return Programs(None, Device(DeviceInfo("0", "name", "gpu", "maker", "1", 0, 0, 8), handle), GPU, None, 1)


@pytest.mark.parametrize(
    ("device", "expected"),
    [
        (("1.2", "1.2"), []),
        (("2.1", "2.0"), ["-cl-std=CL2.0"]),
        (("3.0", "1.2", [(1, 1), (1, 2)]), []),
        (("3.0", "1.2", [(1, 2), (3, 0)]), ["-cl-std=CL3.0"]),
    ],
)
def test_a_language_is_asked_for_only_where_the_device_has_it(device, expected):
    assert [option for option in programs_for(*device)._options if "-cl-std" in option] == expected


@pytest.mark.parametrize("fp_config", [0, EXACT])
def test_kernels_are_told_of_exact_division_exactly_when_it_is_asked_for(fp_config):
    programs = programs_for("1.2", "1.2", fp_config=fp_config)
    assert ("-cl-fp32-correctly-rounded-divide-sqrt" in programs._options) == bool(fp_config)
    assert ("#define EXACT_DIVISION\n" in programs._text(Program.of("view.h"))) == bool(fp_config)


def test_a_gpus_hand_over_between_work_groups_is_fenced_for_the_whole_device():
    engine = engine_with(GPU)
    text = engine._programs._text(Program.of("arrivals.h"))
    spelled = "#define TEXT_(...) #__VA_ARGS__\n#define TEXT(...) TEXT_(__VA_ARGS__)\n"
    show = "constant char fence[] = TEXT(DEVICE_FENCE);\nkernel void show(global char *to) {"
    show += "for (int at = 0; at < sizeof(fence); at++) to[at] = fence[at]; }"
    queue, fence = engine.connection.queue, bytearray(256)
    buffer = cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=fence)
    cl.Kernel(engine._programs._build([text + spelled + show]), "show")(queue, (1,), None, buffer)
    cl.enqueue_copy(queue, fence, buffer)
    assert b"memory_scope_device" in fence or b"membar.gl" in fence


def test_no_kernel_uses_a_reserved_word_as_a_name():
    code = {path.name: re.sub(r'//.*|/\*[\s\S]*?\*/|".*"', "", path.read_text()) for path in FOLDER.iterdir()}
    assert [(file, word) for file in code for word in re.findall(r"\w+", code[file]) if RESERVED.fullmatch(word)] == []
    assert [file for file in code if re.search(r"long\s+(long|double)", code[file])] == []
    assert all(map(RESERVED.fullmatch, ["quad", "quad4", "uint32", "float4x4", "uniform"]))
