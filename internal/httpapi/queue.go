package httpapi

import (
	"cmp"
	"iter"
	"slices"
	"strconv"
	"time"

	"github.com/drover-sched/drover/internal/acl"
	"github.com/drover-sched/drover/internal/fieldpath"
	"github.com/drover-sched/drover/internal/httpapi/wire"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

const defaultQueuePage = 1000

func readQueue(c *call) error {
	q, err := c.listQuery()
	if err != nil {
		return err
	}
	q.perPage = cmp.Or(q.perPage, defaultQueuePage)
	queue, err := c.Server.Queue(c.ctx)
	if err != nil {
		return err
	}
	st, err := c.current()
	if err != nil {
		return err
	}
	covers := c.covers()
	entries := slices.DeleteFunc(queue.Entries, func(e structs.QueueEntry) bool { return !covers(e.Evaluation.Job.Namespace) })
	l := byPosition(st, entries)
	page, err := l.page(c, q)
	if err != nil {
		return err
	}
	reply := wire.Queue{Total: len(entries), Entries: make([]wire.QueueEntry, len(page)), Namespaces: []wire.NamespaceUsage{}}
	for i, entry := range page {
		reply.Entries[i] = l.entry(entry).(wire.QueueEntry)
	}
	for _, usage := range queue.Namespaces {
		if covers(usage.Namespace.Name) {
			reply.Namespaces = append(reply.Namespaces, wire.FromNamespaceUsage(usage))
		}
	}
	c.setReadHeaders(st.Index())
	return c.reply(reply)
}

// byPosition lists entries of the queue. A token is a position, so pages shift as the queue moves.
func byPosition(st *state.Snapshot, entries []structs.QueueEntry) listing[int, structs.QueueEntry] {
	scan := func(token string, reverse bool) (iter.Seq2[int, structs.QueueEntry], error) {
		start, err := strconv.Atoi(cmp.Or(token, "0"))
		if err != nil || start < 0 {
			return nil, badToken(token)
		}
		ordered := slices.All(entries)
		if reverse {
			ordered = slices.Backward(entries)
		}
		return func(yield func(int, structs.QueueEntry) bool) {
			for _, entry := range ordered {
				passed := entry.Position < start && !reverse || entry.Position > start && reverse && token != ""
				if !passed && !yield(entry.Position, entry) {
					return
				}
			}
		}, nil
	}
	now := time.Now()
	entry := func(e structs.QueueEntry) any { return wire.FromQueueEntry(st, e, now) }
	return listing[int, structs.QueueEntry]{scan: scan, token: strconv.Itoa, entry: entry}
}

func rebalance(c *call) error {
	var body wire.RebalanceRequest
	if c.r.ContentLength != 0 {
		if err := decodeStrictly(c, maxOtherBody, &body); err != nil {
			return err
		}
	}
	req, namespace := structs.RebalanceRequest{Goal: body.Goal, DryRun: body.DryRun}, c.namespace()
	if body.JobID != "" {
		req.Job = structs.JobKey{Namespace: namespace, ID: body.JobID}
	} else if namespace != structs.DefaultNamespace && namespace != allNamespaces {
		return structs.ErrInvalid.Withf("namespace: with no job, a rebalance covers every namespace and not just %s; name a job, or the namespace *",
			fieldpath.Quote(namespace))
	}
	if err := c.require(acl.Rebalance(req)); err != nil {
		return err
	}
	planned, err := c.Server.Rebalance(c.ctx, req)
	if err != nil {
		return err
	}
	c.setIndex(planned.Receipt.Index)
	return c.reply(wire.FromRebalance(planned, req.DryRun))
}
