package dev.fanout.transaction;

import java.util.Set;

/** What tests know of a {@link Purchase}, whose enhanced class belongs to another class loader. */
public interface Row {

    int price();

    void setPrice(int price);

    Row previous();

    Set<String> tags();

    String notes();
}
