package httpapi

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/drover-sched/drover/internal/acl"
	"github.com/drover-sched/drover/internal/fieldpath"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// call is one request and its answer. A handler either replies or returns an error.
type call struct {
	*Config
	ctx   context.Context
	w     http.ResponseWriter
	r     *http.Request
	id    string // what the route's wildcard matched, if it has one
	query url.Values
}

const allNamespaces = "*"

func (c *call) parseQuery() (err error) {
	if c.query, err = url.ParseQuery(c.r.URL.RawQuery); err != nil {
		return structs.ErrInvalid.Withf("query string: %v", err)
	}
	if c.Server == nil {
		return nil
	}
	// Clients send "global" for any job that names no region.
	if region := c.query.Get("region"); region != "" && region != "global" && region != c.Server.Region() {
		return structs.ErrInvalid.Withf("region: this cluster is %q, not %s", c.Server.Region(), fieldpath.Quote(region))
	}
	return nil
}

// param parses a query parameter, unless it is absent or empty.
func param[T any](c *call, name string, fallback T, expected string, parse func(string) (T, error)) (T, error) {
	text := c.query.Get(name)
	if text == "" {
		return fallback, nil
	}
	value, err := parse(text)
	if err != nil {
		return fallback, structs.ErrInvalid.Withf("%s: %s is not %s", name, fieldpath.Quote(text), expected)
	}
	return value, nil
}

func (c *call) flag(name string, fallback bool) (bool, error) {
	return param(c, name, fallback, "true or false", strconv.ParseBool)
}

// number is 0 if absent. It fits an int64.
func (c *call) number(name string) (uint64, error) {
	return param(c, name, 0, "a whole number, 0 or more", func(text string) (uint64, error) { return strconv.ParseUint(text, 10, 63) })
}

// optionalNumber is nil if absent.
func (c *call) optionalNumber(name string) (*uint64, error) {
	if c.query.Get(name) == "" {
		return nil, nil
	}
	n, err := c.number(name)
	return &n, err
}

func (c *call) namespace() string { return cmp.Or(c.query.Get("namespace"), structs.DefaultNamespace) }

// namespaceWith returns the namespace that the query or else a body names. Clients send the default one for none.
func (c *call) namespaceWith(inBody string) (string, error) {
	switch inQuery := c.namespace(); {
	case inBody == "" || inBody == structs.DefaultNamespace || inBody == inQuery:
		return inQuery, nil
	case inQuery == structs.DefaultNamespace:
		return inBody, nil
	default:
		return "", structs.ErrInvalid.Withf("Namespace: the body has %s, and the query %s", fieldpath.Quote(inBody), fieldpath.Quote(inQuery))
	}
}

// covers returns a test for the namespaces that a list is asked for, and whose jobs its caller may read.
func (c *call) covers() func(namespace string) bool {
	asked, caller := c.namespace(), c.caller()
	return func(namespace string) bool {
		return (asked == allNamespaces || asked == namespace) && caller.May(namespace, acl.ReadJob)
	}
}

// checkID refuses a body that names another record than the path does.
func (c *call) checkID(field, inBody string) error {
	if c.id != "" && inBody != "" && inBody != c.id {
		return structs.ErrInvalid.Withf("%s: the body has %s, and the path %s", field, fieldpath.Quote(inBody), fieldpath.Quote(c.id))
	}
	return nil
}

// wait returns the terms of a blocking query.
func (c *call) wait() (structs.Wait, error) {
	after, badIndex := c.number("index")
	timeout, badWait := param(c, "wait", 0, `a duration such as "30s"`, func(text string) (time.Duration, error) {
		d, err := time.ParseDuration(text)
		if d < 0 {
			err = strconv.ErrRange
		}
		return d, err
	})
	stale, badStale := c.stale()
	return structs.Wait{After: after, Timeout: timeout, Stale: stale}, cmp.Or(badIndex, badWait, badStale)
}

// stale is true if given with no value.
func (c *call) stale() (bool, error) { return c.flag("stale", c.query.Has("stale")) }

// read returns the state, once the topic has changed if this is a blocking query.
func (c *call) read(topic state.Topic) (*state.Snapshot, error) {
	wait, err := c.wait()
	if err != nil {
		return nil, err
	}
	snapshot, index, err := c.Server.Read(c.ctx, topic, wait)
	if err == nil {
		c.setReadHeaders(index)
	}
	return snapshot, err
}

// current returns the state at once, and sets no header.
func (c *call) current() (*state.Snapshot, error) {
	stale, err := c.stale()
	if err != nil {
		return nil, err
	}
	snapshot, _, err := c.Server.Read(c.ctx, state.TopicCluster(), structs.Wait{Stale: stale && methods[c.r.Method] == get})
	return snapshot, err
}

// notFound is the error for the record that the path names.
func (c *call) notFound(kind string) error {
	return structs.ErrNotFound.Withf("%s not found: %s", kind, fieldpath.Quote(c.id))
}
