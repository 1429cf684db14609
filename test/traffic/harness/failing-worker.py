"""A Dynamo worker that fails every other request, and publishes the rest under vLLM's names, as the mocker does."""

import argparse
import asyncio
import itertools
import os
import signal
import time

from dynamo.llm import ModelInput, ModelType, WorkerType, register_model
from dynamo.runtime import DistributedRuntime
from prometheus_client import Histogram, generate_latest

TOKEN_SECONDS = 0.02
WORD = 5

whole_request, first_token, later_token = (
    Histogram(f"vllm:{name}_seconds", name)
    for name in ("e2e_request_latency", "time_to_first_token", "inter_token_latency")
)
fails = itertools.cycle([False, True])


async def generate(request):
    if next(fails):
        raise RuntimeError("the failing worker failed")
    began = last = time.monotonic()
    for index in range(request["stop_conditions"]["max_tokens"]):
        await asyncio.sleep(TOKEN_SECONDS)
        now = time.monotonic()
        (later_token if index else first_token).observe(now - last)
        last = now
        if index + 1 < request["stop_conditions"]["max_tokens"]:
            yield {"token_ids": [WORD]}
    whole_request.observe(last - began)
    yield {"token_ids": [WORD], "finish_reason": "length"}


async def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--model-path")
    parser.add_argument("--model-name")
    args = parser.parse_args()
    loop = asyncio.get_running_loop()
    runtime = DistributedRuntime(loop, os.environ["DYN_DISCOVERY_BACKEND"], "tcp")
    loop.add_signal_handler(signal.SIGTERM, runtime.shutdown)
    namespace = f"{os.environ['DYN_NAMESPACE']}-{os.environ['DYN_NAMESPACE_WORKER_SUFFIX']}"
    endpoint = runtime.endpoint(f"{namespace}.backend.generate")
    endpoint.metrics.register_prometheus_expfmt_callback(lambda: generate_latest().decode())
    await register_model(
        ModelInput.Tokens,
        ModelType.Chat | ModelType.Completions,
        endpoint,
        args.model_path,
        args.model_name,
        worker_type=WorkerType.Aggregated,
    )
    await endpoint.serve_endpoint(generate)


asyncio.run(main())
