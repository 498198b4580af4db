"""Seeded text inputs."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np

TEXT_BYTES = 400_000_000
LOG_BYTES = 500_000_000


def zipf_weights(count: int) -> np.ndarray:
    weights = 1 / np.arange(1, count + 1)
    return weights / weights.sum()


def write_zipf_text(path: Path) -> None:
    """Lines drawn from a million words by Zipf's law. As in a language, common words are short."""
    random = np.random.default_rng(1)
    letters = np.frombuffer(b"abcdefghijklmnopqrstuvwxyz", np.uint8)
    words: dict[bytes, None] = {}
    while len(words) < 1_000_000:
        length = 2 + int(np.log10(1 + len(words))) + int(random.geometric(0.45)) - 1
        words[random.choice(letters, length).tobytes()] = None
    vocabulary = np.array(list(words), dtype=object)
    separators = np.array([b" ", b", ", b".\n"], dtype=object)
    with path.open("wb") as file:
        while file.tell() < TEXT_BYTES:
            chunk = np.empty(2_000_000, dtype=object)
            chunk[0::2] = random.choice(vocabulary, 1_000_000, p=zipf_weights(len(vocabulary)))
            chunk[1::2] = random.choice(separators, 1_000_000, p=[0.86, 0.06, 0.08])
            file.write(b"".join(chunk))
        file.write(b"\n")


def write_real_text(path: Path) -> None:
    """The Linux kernel's documentation from Debian's linux-doc, repeated to the same size."""
    with tempfile.TemporaryDirectory() as folder:
        sources = sorted(Path("/usr/share/doc").glob("linux-doc-*/html/_sources/**/*.txt"))
        if not sources:
            package = "$(apt-cache depends linux-doc | awk '/Depends/ { print $2; exit }')"
            script = f"apt-get download {package} && dpkg --extract ./*.deb ."
            subprocess.run(script, shell=True, cwd=folder, check=True)
            sources = sorted(Path(folder).glob("**/_sources/**/*.txt"))
        text = b"".join(source.read_bytes() for source in sources)
    path.write_bytes(text * round(TEXT_BYTES / len(text)))


def write_access_log(path: Path) -> None:
    """An Apache log in the combined format, with requests from 200,000 addresses."""
    random = np.random.default_rng(2)
    numbers = random.choice(2**32, 200_000, replace=False)
    addresses = [".".join(map(str, int(number).to_bytes(4))) for number in numbers]
    agents = [
        "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0",
        "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) "
        "Chrome/126.0.0.0 Safari/537.36",
        "curl/8.5.0",
    ]
    weights = zipf_weights(len(addresses)) ** 0.5
    with path.open("w") as file:
        while file.tell() < LOG_BYTES:
            clients = random.choice(len(addresses), 50_000, p=weights / weights.sum())
            for client, page in zip(clients, random.integers(0, 10**6, 50_000), strict=True):
                file.write(
                    f"{addresses[client]} - - [17/May/2025:10:{page % 60:02}:03 +0000] "
                    f'"GET /articles/{page}.html HTTP/1.1" 200 {page % 90_000} '
                    f'"https://example.com/topics/{page % 977}" "{agents[page % 3]}"\n'
                )
