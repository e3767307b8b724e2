import type { BaseCallbackHandler } from "@langchain/core/callbacks/base";
import type { Callbacks } from "@langchain/core/callbacks/manager";
import type { RunnableConfig } from "@langchain/core/runnables";
import { AsyncLocalStorageProviderSingleton as context } from "@langchain/core/singletons";
import { destinationOf, TRACING_SWITCHES, type Tracing } from "./destination.ts";
import { SilentTracer } from "./silent-tracer.ts";

/** Marks the config of a run whose tracers are settled, and so of everything inside it. */
const SETTLED = "__whither_tracing_settled";

const isSettled = (config: RunnableConfig | undefined) => config?.configurable?.[SETTLED] === true;
const isLangSmith = (handler: object) => "name" in handler && handler.name === "langchain_tracer";

/** A list of callbacks is the caller's request. A manager comes from an enclosing run, whose tracer was not for us. */
function settled(given: Callbacks = [], requested: BaseCallbackHandler[]): Callbacks | undefined {
  const needsSilence = TRACING_SWITCHES.some((name) => process.env[name] === "true") && !requested.some(isLangSmith);
  const added = needsSilence ? [...requested, new SilentTracer()] : requested;
  // A run with no callbacks at all is faster.
  if (Array.isArray(given)) return given.length + added.length > 0 ? [...given, ...added] : undefined;
  const manager = given.copy();
  for (const handler of manager.handlers.filter(isLangSmith)) manager.removeHandler(handler);
  return manager.copy(added);
}

/**
 * LangChain uploads every run to LangSmith when LANGSMITH_TRACING is set, often for some other project, or when the
 * caller's own run is traced. Our runs hold location history, so they start apart from the caller's context, with its
 * callbacks but not its LangSmith tracer.
 */
export function privately<Config extends RunnableConfig, Result>(
  config: Config,
  run: (config: Config) => Result,
  tracers: BaseCallbackHandler[] = [],
): Result {
  const own = isSettled(config)
    ? config
    : {
        ...config,
        callbacks: settled(config.callbacks, tracers),
        configurable: { ...config.configurable, [SETTLED]: true },
      };
  return context.getInstance().run(undefined, () => run(own));
}

/** The methods of a compiled graph that start runs. `invoke`, `batch` and `streamEvents` go through `stream`. */
interface Graph {
  stream(input: unknown, config?: RunnableConfig): Promise<unknown>;
  bulkUpdateState(config: RunnableConfig, steps: unknown): Promise<unknown>;
  withConfig(config: RunnableConfig): Graph;
}

/**
 * Makes a compiled graph, and every copy of it, send traces only where `tracing` or WHITHER_TRACING says.
 *
 * @example
 * const graph = traceOnRequest(builder.compile(), "otlp");
 */
export function traceOnRequest<Compiled extends Record<keyof Graph, unknown>>(
  compiled: Compiled,
  tracing?: Tracing,
): Compiled {
  const graph = compiled as Graph;
  const original = Object.getPrototypeOf(graph) as Graph;
  graph.withConfig = function (config) {
    return traceOnRequest(original.withConfig.call(this, config), tracing);
  };
  graph.bulkUpdateState = function (config, steps) {
    return privately(config, (own) => original.bulkUpdateState.call(this, own, steps));
  };
  graph.stream = async function (input, config) {
    const enclosing: RunnableConfig | undefined = context.getRunnableConfig();
    if (isSettled(config) || isSettled(enclosing)) return original.stream.call(this, input, config);
    const destination = await destinationOf(tracing);
    const inherited = { ...config, callbacks: config?.callbacks ?? enclosing?.callbacks };
    return privately(inherited, (own) => original.stream.call(this, input, own), destination && [destination.tracer()]);
  };
  return compiled;
}
