"""The live link over loopback: a simulated scanner in this process, `needle-detection live` in another."""

import argparse
import json
import subprocess
import sys
import threading
from dataclasses import astuple, dataclass, field

import numpy as np
import psutil
from pyigtl import TransformMessage

from needle_detection.core.geometry import Array
from needle_detection.live.messages import STATUS_DEVICE, TIP_DEVICE, pack_volume
from needle_detection.live.scanner import Scanner
from needle_detection.live.wire import TICKS_PER_SECOND, Message, stamp_now
from needle_detection.simulation import simulate_insertion

SHAPE = (116, 188, 160)
PARTS = 5
"""The run is reported in this many parts, so that growth shows."""


@dataclass
class Replies:
    """What the scanner hears back, for each volume that is answered."""

    lags_ms: list[float] = field(default_factory=list)
    tips: list[Array] = field(default_factory=list)
    _tip: Array = field(default_factory=lambda: np.full(3, np.nan))

    def hear(self, message: Message) -> None:
        if message.device == TIP_DEVICE:
            transform = TransformMessage()
            transform._unpack_content(message.content())
            self._tip = transform.matrix[:3, 3]
        elif message.device == STATUS_DEVICE:
            self.lags_ms.append((stamp_now() - message.stamp) / TICKS_PER_SECOND * 1e3)
            self.tips.append(self._tip)
            self._tip = np.full(3, np.nan)


@dataclass(frozen=True)
class Sample:
    seconds: float
    volume_number: int
    latency_ms: float
    memory_mb: float


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=300)
    parser.add_argument("--rate", type=float, default=25, help="volumes a second")
    parser.add_argument("--frames", type=int, default=50, help="of the simulated insertion, which loops")
    parser.add_argument("--kind", default="muscle147")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    frames = list(simulate_insertion(options.kind, options.seed, options.frames, shape=SHAPE))
    count = round(options.seconds * options.rate)
    images = [pack_volume(frame.volume, "LPS") for frame in frames]
    playlist = [images[number % len(images)] for number in range(count)]
    replies = Replies()
    address = ("127.0.0.1", 0)
    with Scanner(
        playlist, address, options.rate, loop=False, on_message=replies.hear, report=lambda _: None
    ) as scanner:
        player = threading.Thread(target=scanner.serve_one, daemon=True)
        player.start()
        samples = _run_client(scanner.port, frames[0].diameter_mm, count)
        player.join()

    seconds, numbers, latencies, memory = np.array([astuple(sample) for sample in samples]).T
    truths = np.array([frames[int(number) % len(frames)].needles[0][-1] for number in numbers])
    misses_mm = np.linalg.norm(replies.tips - truths, axis=1)
    size = " x ".join(map(str, SHAPE[::-1]))
    print(f"{count} simulated {options.kind} volumes of {size}, sent in {seconds[-1]:.1f} s.")
    print("Latency: volume received to pose sent. Lag: the scanner's stamp to the answer's arrival there.\n")
    print(
        "| Seconds | Answered | Dropped | Latency, median (ms) | Latency, 99th percentile (ms) "
        "| Lag, median (ms) | Lag, 99th percentile (ms) | Peak memory (MB) | Tips within 1 mm |"
    )
    print("|---" * 9 + "|")
    dropped, lags = np.diff(numbers, prepend=-1) - 1, np.array(replies.lags_ms)
    everything = np.arange(len(samples))
    for part in (*np.array_split(everything, min(PARTS, len(samples))), everything):
        times = [*np.percentile(latencies[part], [50, 99]), *np.percentile(lags[part], [50, 99])]
        print(
            f"| {seconds[part[0]]:.0f} to {seconds[part[-1]]:.0f} | {len(part)} "
            f"| {dropped[part].sum():.0f} | "
            + " | ".join(f"{milliseconds:.1f}" for milliseconds in times)
            + f" | {memory[part].max():.0f} | {np.mean(misses_mm[part] <= 1):.1%} |"
        )


def _run_client(port: int, diameter_mm: float, count: int) -> list[Sample]:
    command = [sys.executable, "-m", "needle_detection.cli", "live", f"127.0.0.1:{port}", "--json"]
    samples: list[Sample] = []
    with psutil.Popen([*command, "--diameter", str(diameter_mm)], stdout=subprocess.PIPE) as client:
        try:
            number, started = -1, None
            for record in map(json.loads, client.stdout):
                number, started = number + 1 + record["dropped"], started or record["time"]
                megabytes = client.memory_info().rss / 1e6
                samples.append(Sample(record["time"] - started, number, record["latencyMs"], megabytes))
                if number == count - 1:
                    return samples
        finally:
            client.terminate()
    raise SystemExit(f"The client ended after {len(samples)} volumes.")


if __name__ == "__main__":
    main()
