package dev.fanout.internal.aop;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Locale;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Timeout(60)
class QueryTextTests {

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '"',
            value = {
                "                 | false | select o from Order o where o.id in :ids",
                "                 | false | select o from Order o where o.id in (?1) and (o.open = true or o.limit > :limit)",
                "                 | false | select o from Order o where o.id in :ids and o.state not in :idsToSkip and o.a is not null",
                "                 | false | select o from Order o where o.id in :ids and o.note = 'this or that' /* order by */",
                "                 | false | select o from Order o where o.id in :ids and not exists (select max(l.n) from Line l)",
                "                 | false | select distinct o from Order o join fetch o.lines where o.id in :ids",
                "                 | false | select o.owner, count(o) from Order o where o.owner in :ids group by o.owner",
                "                 | true  | select count(o) from Order o where o.id in :ids",
                "COUNT            | false | select count(o) from Order o where o.id in :ids",
                "AVG              | true  | select avg(o.total) from Order o where o.id in :ids",
                "DISTINCT         | true  | select count(distinct o.owner) from Order o where o.id in :ids",
                "DISTINCT         | false | select distinct o.owner from Order o where o.id in :ids",
                "DISTINCT         | false | select distinct o from Order o join o.lines l where l.sku in :ids",
                "GROUP BY         | false | select o.state, count(o) from Order o where o.id in :ids group by o.state",
                "ORDER BY         | false | select o from Order o where o.id in :ids ORDER   BY o.total",
                "OR               | false | select o from Order o where o.open = true and (o.id in (:ids) or o.total > 0)",
                "NOT IN           | false | select o from Order o where o.id not in (?1)",
                "NOT O.ID IN      | false | select o from Order o where not o.id in :ids",
                "NOT EXISTS       | false | select o from Order o where not exists (select l from Line l where l.sku in :ids)",
                "ALL              | false | select * from orders where id <> all(:ids)",
                "                 | false | select * from orders where id = any(:ids) and total > all (select cap from caps)",
                "CASE             | false | update Order o set o.pinned = case when o.id in :ids then true else false end",
                "                 | false | select case when o.open then 1 else 0 end from Order o where o.id in :ids",
                "LEFT JOIN        | false | select o, l from Order o left join o.lines l on l.sku in :ids",
                "                 | false | select o from Order o left join fetch o.lines where o.id in :ids",
                "                 | false | select * from lines l left join notes n on n.line = l.id join skus s on s.id = l.sku and s.id in (:ids)",
                "LIMIT            | false | select * from orders where id in (:ids) limit 10",
                "FETCH FIRST      | false | select * from orders where id in (:ids) fetch first 10 rows only",
                "TOP              | false | select top 10 * from orders where id in (:ids)",
                "OVER             | false | select rank() over (order by total) from orders where id in (:ids)",
                "UNION            | false | select id from orders where id in (:ids) union select id from drafts",
                "UNION            | false | select id from orders where id in (:ids) union all select id from drafts",
                "THE ITEMS TWICE  | false | select l from Link l where l.source in :ids and l.target in :ids"
            })
    void findsWhatDependsOnAllTheItems(String obstacle, boolean merges, String query) {
        String found = QueryText.obstacleIn(query, List.of(":ids", "?1"), merges);
        assertThat(found == null ? null : found.toUpperCase(Locale.ROOT)).isEqualTo(obstacle);
    }
}
