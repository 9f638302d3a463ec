package dev.fanout.aop;

import org.springframework.boot.autoconfigure.AutoConfigurationImportFilter;
import org.springframework.boot.autoconfigure.AutoConfigurationMetadata;

/**
 * Boot 3.5 configures whichever store is on the class path, and would have every test application connect to its
 * default port. The tests of these stores set them up by hand.
 */
class WithoutOtherStores implements AutoConfigurationImportFilter {

    @Override
    public boolean[] match(String[] candidates, AutoConfigurationMetadata metadata) {
        boolean[] kept = new boolean[candidates.length];
        for (int i = 0; i < kept.length; i++) {
            kept[i] = candidates[i] == null
                    || !candidates[i].matches(".*(Mongo|Redis|Lettuce|Batch|Brave|\\.data\\.jdbc\\.).*");
        }
        return kept;
    }
}
