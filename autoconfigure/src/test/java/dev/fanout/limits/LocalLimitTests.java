package dev.fanout.limits;

class LocalLimitTests extends SharedLimitContract {

    @Override
    Instance start(String... properties) {
        return new Instance(null, properties);
    }
}
