package dev.fanout.internal.aop;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Timeout(60)
class QueryTextTests {

    @ParameterizedTest
    @ValueSource(
            strings = {
                "select o from Order o where o.id in :ids",
                "select o from Order o where o.id in (?1) and (o.open = true or o.limit > :limit)",
                "select o from Order o where o.id in :ids and o.state not in :idsToSkip and o.a is not null",
                "select o from Order o where o.id in :ids and o.note = 'this or that' /* order by */",
                "select distinct o from Order o join fetch o.lines where o.id in :ids",
                "select o from Order o left join fetch o.lines where o.id in :ids",
                "from Order where id in :ids",
                "select * from orders where id = any(:ids);",
                "select o.id as id, o.total from Order as o where o.owner.id IN(?1)",
                "select new com.acme.Row(o.id, o.total) from Order o where o.id in :ids",
                "select o from Order o where lower(o.note) like :note and o.id in :#{#ids} and o.total between 1 and :#{#range.max}",
                "delete from orders where id in (:ids) and not (open or total > 0)",
                "update Order o set o.total = o.total + 1, o.note = concat(o.note, '!') where o.id in :ids"
            })
    void aPlainShapeIsAccepted(String query) {
        assertThat(addsUp(query, false)).isTrue();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "select o from Order o where o.id in :ids and not exists (select max(l.n) from Line l)",
                "select o.owner, count(o) from Order o where o.owner in :ids group by o.owner",
                "select avg(o.total) from Order o where o.id in :ids",
                "select count(distinct o.owner) from Order o where o.id in :ids",
                "select distinct o.owner from Order o where o.id in :ids",
                "select distinct o from Order o join o.lines l where l.sku in :ids",
                "select o.state, count(o) from Order o where o.id in :ids group by o.state",
                "select o from Order o where o.id in :ids ORDER   BY o.total",
                "select o from Order o where o.open = true and (o.id in (:ids) or o.total > 0)",
                "select o from Order o where o.id not in (?1)",
                "select o from Order o where not o.id in :ids",
                "select o from Order o where not exists (select l from Line l where l.sku in :ids)",
                "select * from orders where id <> all(:ids)",
                "select * from orders where id = any(:ids) and total > all (select cap from caps)",
                "update Order o set o.pinned = case when o.id in :ids then true else false end",
                "select case when o.open then 1 else 0 end from Order o where o.id in :ids",
                "select o, l from Order o left join o.lines l on l.sku in :ids",
                "select * from lines l left join notes n on n.line = l.id join skus s on s.id = l.sku and s.id in (:ids)",
                "select * from orders where id in (:ids) limit 10",
                "select * from orders where id in (:ids) fetch first 10 rows only",
                "select top 10 * from orders where id in (:ids)",
                "select rank() over (order by total) from orders where id in (:ids)",
                "select id from orders where id in (:ids) union select id from drafts",
                "select id from orders where id in (:ids) union all select id from drafts",
                "select l from Link l where l.source in :ids and l.target in :ids",
                "select distinct(o.city) from Order o where o.id in :ids",
                "select distinct city from orders where id in (:ids)",
                "select string_agg(note, ',') from orders where id in (:ids)",
                "delete from Order o where o.id not in :#{#ids}",
                "select o from Order o where o.id in :ids and o.n < :#{#ids.size()}",
                "select o from Order o where o.id in :ids and (o.n < :#{[0].size()})",
                "select o from Order o where o.id in :others",
                "select o from Order o join o.lines l where l.sku in :ids",
                "select * from orders o, lines l where l.sku in (:ids)",
                "select * from orders where id in (:ids) and rownum <= 5",
                "select * from orders where id in (:ids) and a = 1 || b = 2",
                "select * from orders where id in (:ids) for update skip locked",
                "select * from orders where id in (:ids) and a = 1 or b = 2",
                "select * from orders where total between 1 and id in (:ids)",
                "update Order o set o.state = :next where o.state in :ids",
                "update orders set id = id + 1 where id in (:ids)",
                "update Order o set o.owner = :next where o.owner.id in :ids",
                "update Order set owner = :next where owner.id in :ids",
                "delete from nodes n where id in (:ids) and not exists (select 1 from nodes c where c.parent = n.id)",
                "select * from orders where id in (:ids) -- it's either\n or note = 'x'",
                "call archive(:ids)"
            })
    void anyOtherIsRefused(String query) {
        assertThat(addsUp(query, true)).isFalse();
    }

    @Test
    void aTotalNeedsAMerger() {
        assertThat(addsUp("select count(o) from Order o where o.id in :ids", true))
                .isTrue();
        assertThat(addsUp("select count(o) from Order o where o.id in :ids", false))
                .isFalse();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "{ id: { $not: { $in: ?0 } } }",
                "{ $or: [ { id: { $in: ?0 } }, { open: true } ] }",
                "{ id: { $in: ?0 }, parent: { $in: ?0 } }",
                "{ id: { $in: ?0 }, place: { $near: ?1 } }",
                "{ id: { $in: ?0 }, n: ?#{[0].size()} }",
                "{ id: { $in: ?1 } }",
                "{ tags: { $all: ?0 } }"
            })
    void aFilterOfAnotherShapeIsRefused(String filter) {
        assertThat(QueryText.filteredField(QueryText.markItems(filter, "ids", 0)))
                .isNull();
    }

    private static boolean addsUp(String query, boolean hasMerger) {
        return QueryText.addsUp(QueryText.markItems(query, "ids", 1), hasMerger);
    }
}
