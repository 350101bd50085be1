package httpapi

import (
	"cmp"

	"github.com/hashicorp/nomad/api"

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

func putNamespace(c *call) error {
	req := api.Namespace{Name: c.id}
	if err := c.decode(maxOtherBody, &req); err != nil {
		return err
	}
	namespace, err := wire.ToNamespace(&req)
	if err := cmp.Or(c.checkID("Name", req.Name), err); err != nil {
		return err
	}
	return c.acknowledge(c.Server.PutNamespace(c.ctx, namespace))
}

func deleteNamespace(c *call) error { return c.acknowledge(c.Server.DeleteNamespace(c.ctx, c.id)) }
