import { LangChainInstrumentation } from "@arizeai/openinference-instrumentation-langchain";
import * as callbacks from "@langchain/core/callbacks/manager";
import { awaitAllCallbacks } from "@langchain/core/callbacks/promises";
import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-proto";
import { detectResources, envDetector, resourceFromAttributes } from "@opentelemetry/resources";
import { BasicTracerProvider, BatchSpanProcessor } from "@opentelemetry/sdk-trace-base";
import type { Destination } from "./tracer.ts";

/** An OpenTelemetry collector, as the OTEL_ variables describe it. Spans follow the OpenInference conventions. */
export function open(): Destination {
  const resource = resourceFromAttributes({ "service.name": "whither" });
  const tracerProvider = new BasicTracerProvider({
    resource: resource.merge(detectResources({ detectors: [envDetector] })),
    spanProcessors: [new BatchSpanProcessor(new OTLPTraceExporter())],
  });
  // Instrumenting LangChain's own manager would trace every run in the process, whoever asked.
  class CallbackManager extends callbacks.CallbackManager {}
  const instrumentation = new LangChainInstrumentation({ tracerProvider, instrumentationConfig: { enabled: false } });
  instrumentation.manuallyInstrument({ ...callbacks, CallbackManager });
  return {
    tracer: () => CallbackManager.configure()!.handlers.find(({ name }) => name.startsWith("OpenInference"))!,
    async flush() {
      await awaitAllCallbacks();
      await tracerProvider.shutdown();
    },
  };
}
