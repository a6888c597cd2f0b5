"""Speed and accuracy of roberta-base's layers in maskwright, ONNX Runtime and OpenVINO, in fp32 and int8.

It needs `pip install onnx onnxruntime openvino nncf`. For int8, ONNX Runtime uses dynamic quantisation with a scale for
each output channel, and OpenVINO uses NNCF's recipe for transformers, calibrated on separate texts. The same fp32
output head turns the hidden states of every runtime into predictions.
"""

import os
import tempfile
from pathlib import Path

import numpy as np
import torch
import transformers

from benchmarks.common import report
from benchmarks.common.data import masked_samples, read_texts
from benchmarks.speed.fill import MODEL
from maskwright.model.families import pack_encoder
from maskwright.model.packed import GROUP_TOKENS, PackedRow, encode_rows

LENGTH, ROUNDS = 128, 12
NO_TELEMETRY = {"ORT_DISABLE_TELEMETRY": "1", "NNCF_CI": "1", "CI": "true"}


def in_maskwright(model, precision, calibration):
    encoder, positions = pack_encoder(model, precision, LENGTH), torch.arange(LENGTH)

    def run(tokens):
        return encode_rows(encoder, [PackedRow(row, positions, positions, None) for row in tokens])

    run(calibration)
    return run


def in_onnx_runtime(file, precision, calibration):
    import onnxruntime
    from onnxruntime.quantization import quantize_dynamic

    if precision == "int8":
        reduce_range = not torch.cpu._is_vnni_supported()
        quantize_dynamic(file, file := file.with_stem("int8"), ["MatMul"], per_channel=True, reduce_range=reduce_range)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    # Idle threads would otherwise keep spinning, and slow down the runtime that is timed next.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    session = onnxruntime.InferenceSession(file, options, ["CPUExecutionProvider"])
    return lambda tokens: session.run(None, {"tokens": tokens.numpy()})[0]


def in_openvino(file, precision, calibration):
    import nncf
    import openvino

    graph = openvino.Core().read_model(file)
    if precision == "int8":
        texts = nncf.Dataset([calibration.numpy()])
        # The graph is never saved, so its weights need no compression.
        advanced = nncf.AdvancedQuantizationParameters(backend_params={"compress_weights": False})
        graph = nncf.quantize(graph, texts, model_type=nncf.ModelType.TRANSFORMER, advanced_parameters=advanced)
    options = {"INFERENCE_PRECISION_HINT": "f32", "INFERENCE_NUM_THREADS": torch.get_num_threads()}
    compiled = openvino.compile_model(graph, "CPU", options)
    return lambda tokens: compiled(tokens.numpy())[0]


class Layers(torch.nn.Module):
    """The model without its output head, for export to ONNX."""

    def __init__(self, model):
        super().__init__()
        self.model = model.base_model

    def forward(self, tokens):
        return self.model(input_ids=tokens).last_hidden_state


@torch.no_grad()
def main():
    arguments = report.make_parser(__doc__).parse_args()
    os.environ.update(NO_TELEMETRY)
    report.print_environment()
    tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL)
    model = transformers.AutoModelForMaskedLM.from_pretrained(MODEL, dtype=torch.float32).eval()
    rows = GROUP_TOKENS // LENGTH
    samples = masked_samples(read_texts(arguments.data, "mpst/train"), tokenizer, LENGTH, rows * (ROUNDS + 1))
    calibration, *batches = torch.tensor([sample.tokens for sample in samples]).split(rows)
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "fp32.onnx")
        torch.onnx.export(Layers(model).eval(), (calibration,), file, input_names=["tokens"], dynamo=False)
        builders = {
            "maskwright": (in_maskwright, model),
            "ONNX Runtime": (in_onnx_runtime, file),
            "OpenVINO": (in_openvino, file),
        }
        runs = {
            (name, precision): build(source, precision, calibration)
            for precision in ("fp32", "int8")
            for name, (build, source) in builders.items()
        }
    seconds, predictions = ({name: [] for name in runs} for _ in range(2))
    for tokens in [calibration, *batches]:  # the first batch is a warm-up
        for name, run in runs.items():
            hidden, elapsed = report.timed(run, tokens)
            hidden = torch.as_tensor(hidden).reshape(*tokens.shape, -1)[tokens == tokenizer.mask_token_id]
            seconds[name].append(elapsed)
            predictions[name].append(model.lm_head(hidden).log_softmax(-1))

    baseline = next(iter(runs))
    reference = torch.cat(predictions[baseline][1:])
    report.print_header("Runtime", "Precision", "Speed (range of rounds)", "KL divergence, nats", "Same top token")
    for name in runs:
        ratios, predicted = np.divide(seconds[baseline], seconds[name])[1:], torch.cat(predictions[name][1:])
        divergence = torch.nn.functional.kl_div(predicted, reference, reduction="batchmean", log_target=True)
        same = (predicted.argmax(1) == reference.argmax(1)).float().mean()
        speed = f"{ratios.mean():.2f}× ({ratios.min():.2f} to {ratios.max():.2f})"
        report.print_row(*name, speed, f"{divergence:z.3f}", f"{same:.1%}")


if __name__ == "__main__":
    main()
