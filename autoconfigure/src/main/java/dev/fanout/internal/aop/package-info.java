/**
 * From an annotated method to the engine. The classes have three jobs, and each has an entry point:
 *
 * <ul>
 *   <li>Planning, once per method: {@code MethodFinder} finds the method, and {@code Planner} turns its {@code
 *       Declaration} into a {@code MethodPlan}.
 *   <li>Interception, once per call: {@code FanOutInterceptor} splits the arguments, and a {@code ResultAdapter} runs the call.
 *   <li>Checks, once per bean: {@code StartUpCheck} plans each method and looks at the bean's proxies.
 * </ul>
 */
@NullMarked
package dev.fanout.internal.aop;

import org.jspecify.annotations.NullMarked;
