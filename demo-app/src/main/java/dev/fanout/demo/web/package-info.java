/** The page that shows the three modes live. */
@NullMarked
package dev.fanout.demo.web;

import org.jspecify.annotations.NullMarked;
