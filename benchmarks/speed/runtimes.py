"""One whole pass through roberta-base's layers in maskwright, ONNX Runtime and OpenVINO, in fp32 and int8.

It needs `pip install onnx onnxruntime openvino nncf`. ONNX Runtime's int8 is its dynamic one, with a scale for each
output. OpenVINO's is NNCF's recipe for transformers, calibrated on other texts. One fp32 head reads all the outputs.
"""

import os
import tempfile
from pathlib import Path

import numpy as np
import torch
import transformers

from benchmarks.common import report
from benchmarks.common.data import masked_samples, texts_of
from benchmarks.speed.fill import MODEL
from maskwright.model.families import arrange
from maskwright.model.packed import GROUP_TOKENS, PackedRow, encode_rows

LENGTH, ROUNDS = 128, 12
NO_TELEMETRY = {"ORT_DISABLE_TELEMETRY": "1", "NNCF_CI": "1", "CI": "true"}


def ours(model, precision, calibration):
    encoder, every = arrange(model, precision, LENGTH), torch.arange(LENGTH)

    def run(tokens):
        return encode_rows(encoder, [PackedRow(row, every, every, None) for row in tokens])

    run(calibration)
    return run


def in_onnx_runtime(file, precision, calibration):
    import onnxruntime
    from onnxruntime.quantization import quantize_dynamic

    if precision == "int8":
        narrow = not torch.cpu._is_vnni_supported()
        quantize_dynamic(file, file := file.with_stem("int8"), ["MatMul"], per_channel=True, reduce_range=narrow)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    options.add_session_config_entry("session.force_spinning_stop", "1")  # or its idle threads slow the next runtime
    session = onnxruntime.InferenceSession(file, options, ["CPUExecutionProvider"])
    return lambda tokens: session.run(None, {"tokens": tokens.numpy()})[0]


def in_openvino(file, precision, calibration):
    import nncf
    import openvino

    graph = openvino.Core().read_model(file)
    if precision == "int8":
        texts = nncf.Dataset([calibration.numpy()])
        plain = nncf.AdvancedQuantizationParameters(backend_params={"compress_weights": False})  # it is never stored
        graph = nncf.quantize(graph, texts, model_type=nncf.ModelType.TRANSFORMER, advanced_parameters=plain)
    options = {"INFERENCE_PRECISION_HINT": "f32", "INFERENCE_NUM_THREADS": torch.get_num_threads()}
    compiled = openvino.compile_model(graph, "CPU", options)
    return lambda tokens: compiled(tokens.numpy())[0]


class Layers(torch.nn.Module):
    def __init__(self, model):
        super().__init__()
        self.model = model.base_model

    def forward(self, tokens):
        return self.model(input_ids=tokens).last_hidden_state


@torch.no_grad()
def main():
    arguments = report.parser(__doc__).parse_args()
    os.environ.update(NO_TELEMETRY)
    report.print_setting()
    tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL)
    model = transformers.AutoModelForMaskedLM.from_pretrained(MODEL, dtype=torch.float32).eval()
    rows = GROUP_TOKENS // LENGTH
    samples = masked_samples(texts_of(arguments.data, "mpst/train"), tokenizer, LENGTH, rows * (ROUNDS + 1))
    calibration, *batches = torch.tensor([sample.tokens for sample in samples]).split(rows)
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "fp32.onnx")
        torch.onnx.export(Layers(model).eval(), (calibration,), file, input_names=["tokens"], dynamo=False)
        makers = {"maskwright": (ours, model), "ONNX Runtime": (in_onnx_runtime, file), "OpenVINO": (in_openvino, file)}
        runs = {
            (name, precision): make(source, precision, calibration)
            for precision in ("fp32", "int8")
            for name, (make, source) in makers.items()
        }
    seconds, predictions = ({name: [] for name in runs} for _ in range(2))
    for tokens in [calibration, *batches]:  # the first warms up
        for name, run in runs.items():
            hidden, taken = report.timed(run, tokens)
            hidden = torch.as_tensor(hidden).reshape(*tokens.shape, -1)[tokens == tokenizer.mask_token_id]
            seconds[name].append(taken)
            predictions[name].append(model.lm_head(hidden).log_softmax(-1))

    base = next(iter(runs))
    truth = torch.cat(predictions[base][1:])
    report.print_header("Runtime", "Precision", "Speed (range of rounds)", "Divergence, nats", "Same top token")
    for name in runs:
        ratios, found = np.divide(seconds[base], seconds[name])[1:], torch.cat(predictions[name][1:])
        divergence = torch.nn.functional.kl_div(found, truth, reduction="batchmean", log_target=True)
        same = (found.argmax(1) == truth.argmax(1)).float().mean()
        speed = f"{ratios.mean():.2f}× ({ratios.min():.2f} to {ratios.max():.2f})"
        report.print_row(*name, speed, f"{divergence:z.3f}", f"{same:.1%}")


if __name__ == "__main__":
    main()
