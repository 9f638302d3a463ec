/** The page that shows the calls live. */
@NullMarked
package dev.fanout.demo.web;

import org.jspecify.annotations.NullMarked;
