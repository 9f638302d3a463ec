package dev.fanout.transaction;

import jakarta.persistence.Basic;
import jakarta.persistence.ElementCollection;
import jakarta.persistence.Entity;
import jakarta.persistence.FetchType;
import jakarta.persistence.Id;
import jakarta.persistence.ManyToOne;
import java.util.HashSet;
import java.util.Set;
import org.hibernate.annotations.Filter;
import org.hibernate.annotations.FilterDef;
import org.hibernate.annotations.ParamDef;

@Entity
@FilterDef(name = "tenant", parameters = @ParamDef(name = "name", type = String.class))
@Filter(name = "tenant", condition = "tenant = :name")
public class Purchase implements Row {

    @Id
    private int id;

    private String tenant;
    private int price;

    @ManyToOne(fetch = FetchType.LAZY)
    private Purchase previous;

    @ElementCollection
    private Set<String> tags = new HashSet<>();

    @Basic(fetch = FetchType.LAZY)
    private String notes;

    protected Purchase() {}

    public Purchase(int id, String tenant) {
        this.id = id;
        this.tenant = tenant;
    }

    public int id() {
        return id;
    }

    public String tenant() {
        return tenant;
    }

    @Override
    public int price() {
        return price;
    }

    @Override
    public void setPrice(int price) {
        this.price = price;
    }

    @Override
    public Row previous() {
        return previous;
    }

    @Override
    public Set<String> tags() {
        return tags;
    }

    @Override
    public String notes() {
        return notes;
    }
}
