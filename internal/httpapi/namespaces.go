package httpapi

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/hashicorp/nomad/api"

	"github.com/drover-sched/drover/internal/fieldpath"
	"github.com/drover-sched/drover/internal/httpapi/wire"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

func namespaceName(namespace *structs.Namespace) string { return namespace.Name }

func (c *call) namespaces(st *state.Snapshot, prefix string) listing[string, *structs.Namespace] {
	l, caller := byName(st.Namespaces, namespaceName, prefix), c.caller()
	l.keep = func(namespace *structs.Namespace) bool { return caller.SeesNamespace(namespace.Name) }
	return l
}

func listNamespaces(c *call) error {
	return serveList(c, state.TopicCluster(), func(st *state.Snapshot) listing[string, *structs.Namespace] {
		l := c.namespaces(st, c.query.Get("prefix"))
		l.entry = func(namespace *structs.Namespace) any { return wire.FromNamespace(namespace) }
		return l
	})
}

func readNamespace(c *call) error {
	st, err := c.read(state.TopicCluster())
	if err != nil {
		return err
	}
	if namespace := st.Namespace(c.id); namespace != nil {
		return c.reply(wire.FromNamespace(namespace))
	}
	return c.notFound("namespace")
}

func readNamespaceUsage(c *call) error {
	st, err := c.current()
	if err != nil {
		return err
	}
	if namespace := st.Namespace(c.id); namespace != nil {
		c.setReadHeaders(st.Index())
		return c.reply(wire.FromNamespaceUsage(st.NamespaceUsage(namespace)))
	}
	return c.notFound("namespace")
}

func putNamespace(c *call) error {
	req := wire.Namespace{Namespace: api.Namespace{Name: c.id}}
	if err := c.decodeWith(maxOtherBody, func(body []byte) error { return decodeNamespace(body, &req) }); err != nil {
		return err
	}
	update, err := wire.ToNamespaceUpdate(&req)
	if err := cmp.Or(c.checkID("Name", req.Name), err); err != nil {
		return err
	}
	return c.acknowledge(c.Server.UpdateNamespace(c.ctx, update))
}

// decodeNamespace refuses a misspelt limit, which would be taken for no limit.
func decodeNamespace(body []byte, into *wire.Namespace) error {
	var limits struct{ QuotaLimits map[string]json.RawMessage }
	if err := cmp.Or(json.Unmarshal(body, into), json.Unmarshal(body, &limits)); err != nil {
		return withoutEmbedded(err, reflect.TypeOf(into))
	}
	known := []string{"CPU", "MemoryMB", "Allocations", "Devices"}
	for _, name := range slices.Sorted(maps.Keys(limits.QuotaLimits)) {
		if !slices.ContainsFunc(known, func(field string) bool { return strings.EqualFold(field, name) }) {
			return fmt.Errorf("QuotaLimits has no field %s; it has %s", fieldpath.Quote(name), strings.Join(known, ", "))
		}
	}
	return nil
}

func deleteNamespace(c *call) error { return c.acknowledge(c.Server.DeleteNamespace(c.ctx, c.id)) }
