package httpapi

import (
	"cmp"
	"iter"

	"github.com/drover-sched/drover/state"
)

// A listing is a route that takes per_page, next_token, reverse and filter. R
// is its record, and K the key that orders it.
type listing[K, R any] struct {
	// scan yields the records from a token on, or all if it is empty.
	scan  func(token string, reverse bool) (iter.Seq2[K, R], error)
	token func(K) string
	// keep, unless nil, applies the route's own parameters.
	keep func(R) bool
	// entry is a record's shape in the list.
	entry func(R) any
	// whole is its shape when read alone, unless that is the same. A filter may
	// name the fields of either.
	whole func(R) any
}

// serveList answers with a page of the listing, which is made from the state.
func serveList[K, R any](c *call, topic state.Topic, from func(*state.Snapshot) listing[K, R]) error {
	q, err := c.listQuery()
	if err != nil {
		return err
	}
	snapshot, err := c.read(topic)
	if err != nil {
		return err
	}
	l := from(snapshot)
	page, err := l.page(c, q)
	if err != nil {
		return err
	}
	return replyList(c, page, l.entry)
}

// page returns the records that a query selects, and sets the header that leads to the rest.
func (l listing[K, R]) page(c *call, q listQuery) (page []R, err error) {
	err = l.each(c, q, func(key K, record R) bool {
		if q.perPage > 0 && uint64(len(page)) == q.perPage {
			c.w.Header().Set("X-Nomad-Nexttoken", l.token(key))
			return false
		}
		page = append(page, record)
		return true
	})
	return page, err
}

type listQuery struct {
	perPage uint64 // 0 means all
	token   string
	reverse bool
	filter  *filter // nil keeps everything
}

func (c *call) listQuery() (listQuery, error) {
	perPage, badPerPage := c.number("per_page")
	reverse, badReverse := c.flag("reverse", false)
	filter, badFilter := parseFilter(c.query.Get("filter"))
	return listQuery{perPage, c.query.Get("next_token"), reverse, filter}, cmp.Or(badPerPage, badReverse, badFilter)
}

// each visits the records that a query selects, until visit returns false.
func (l listing[K, R]) each(c *call, q listQuery, visit func(K, R) bool) error {
	records, err := l.scan(q.token, q.reverse)
	if err != nil {
		return err
	}
	for key, record := range records {
		selected := l.keep == nil || l.keep(record)
		if selected && q.filter != nil {
			if selected, err = l.matches(q.filter, record); err != nil || c.ctx.Err() != nil {
				return cmp.Or(err, c.ctx.Err())
			}
		}
		if selected && !visit(key, record) {
			break
		}
	}
	return nil
}

func (l listing[K, R]) matches(f *filter, record R) (bool, error) {
	if l.whole == nil {
		return matches(f, record, l.entry)
	}
	return matches(f, record, l.whole, l.entry)
}
