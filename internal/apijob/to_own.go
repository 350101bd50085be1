package apijob

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/drover-sched/drover/internal/convert"
	"github.com/drover-sched/drover/internal/fieldpath"
	"github.com/drover-sched/drover/structs"
)

// inherit gives a group what it leaves out of its job's blocks.
func (g *OwnGroup) inherit(job *OwnJob) {
	if outer := job.Disruption; outer != nil {
		p := convert.OrZero(g.Disruption)
		if p.MinAvailable == nil && p.MaxUnavailable == nil { // They are two ways to say one thing.
			p.MinAvailable, p.MaxUnavailable = outer.MinAvailable, outer.MaxUnavailable
		}
		p.Surge, p.Consent = cmp.Or(p.Surge, outer.Surge), cmp.Or(p.Consent, outer.Consent)
		g.Disruption = &p
	}
	if outer := job.Fallback; outer != nil {
		g.Fallback = &Fallback{ReadyWithin: cmp.Or(convert.OrZero(g.Fallback).ReadyWithin, outer.ReadyWithin)}
	}
}

func (c *converter) dependency(in *Dependency) structs.Dependency {
	c.EnterLabelled("depends_on", in.Job)
	defer c.Leave()
	return structs.Dependency{Job: in.Job, Until: structs.Milestone(nonZeroIfSet(c, "until", in.Until)), Timeout: convert.OrZero(in.Timeout)}
}

func (c *converter) disruption(in *Disruption) *structs.DisruptionPolicy {
	if in == nil {
		return nil
	}
	c.Enter("disruption")
	defer c.Leave()
	return &structs.DisruptionPolicy{
		MinAvailable:   c.amount("min_available", in.MinAvailable),
		MaxUnavailable: c.amount("max_unavailable", in.MaxUnavailable),
		Surge:          convert.OrZero(in.Surge),
		Consent:        structs.Consent(nonZeroIfSet(c, "consent", in.Consent)),
	}
}

func (c *converter) amount(field string, in *Amount) *structs.Amount {
	if in == nil {
		return nil
	}
	digits, percent := strings.CutSuffix(string(*in), "%")
	n, err := strconv.Atoi(digits)
	if err != nil {
		c.failf(field, `%s is not an amount; use a whole number like 2, or a whole percentage like "70%%"`, fieldpath.Quote(*in))
	}
	return &structs.Amount{Value: n, Percent: percent}
}

func (c *converter) fallback(in *Fallback) *structs.FallbackPolicy {
	if in == nil {
		return nil
	}
	c.Enter("fallback")
	defer c.Leave()
	return &structs.FallbackPolicy{ReadyWithin: nonZeroIfSet(c, "ready_within", in.ReadyWithin)}
}

// nonZeroIfSet is [nonZero] for a field whose default is left to the records.
func nonZeroIfSet[T comparable](c *converter, field string, written *T) T {
	if written != nil {
		nonZero(c, field, *written)
	}
	return convert.OrZero(written)
}
