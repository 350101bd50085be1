package cli

import (
	"strings"

	"github.com/hashicorp/nomad/api"
	"github.com/spf13/cobra"

	"github.com/drover-sched/drover/internal/cli/output"
)

// onNodeID is remote for a command that acts on the node of -node-id. Without
// the flag the ID is empty, which the API takes for the agent's own node.
func (a *app) onNodeID(cmd *cobra.Command, run func(s *session, nodeID string, args []string) error) *cobra.Command {
	name := cmd.Flags().String("node-id", "", "name or ID of the `NODE` (default: that of the agent that is asked)")
	return a.remote(cmd, func(s *session, args []string) error {
		if *name == "" {
			return run(s, "", args)
		}
		node, err := s.findNode(*name)
		if err != nil {
			return err
		}
		return run(s, node.ID, args)
	})
}

func (a *app) nodeMetaRead() *cobra.Command {
	cmd := &cobra.Command{
		Use: "read [flags]", Short: "Show a node's metadata, and where each key comes from",
		Example: "  drover node meta read -node-id 5f3a",
		Args:    takes(0, 0),
	}
	format := addRecordFormat(cmd)
	return a.onNodeID(cmd, func(s *session, nodeID string, _ []string) error {
		meta, err := s.client.Nodes().Meta().Read(nodeID, s.query())
		if err != nil {
			return err
		}
		return format.print(s.out, meta, func() { s.out.List(metaTable(meta), "No metadata") })
	})
}

func (a *app) nodeMetaApply() *cobra.Command {
	cmd := &cobra.Command{
		Use: "apply [flags] [KEY=VALUE...]", Short: "Set or remove keys of a node's metadata",
		Long:    "Set or remove keys of a node's metadata. The changes override its configuration, and outlast a restart.",
		Example: "  drover node meta apply rack=r7\n  drover node meta apply -node-id 5f3a -unset rack,row",
	}
	format := addRecordFormat(cmd)
	unset := cmd.Flags().StringSlice("unset", nil, "`KEYS` to remove, with commas between")
	return a.onNodeID(cmd, func(s *session, nodeID string, args []string) error {
		changes, err := metaChanges(args, *unset)
		if err != nil {
			return err
		}
		meta, err := s.client.Nodes().Meta().Apply(&api.NodeMetaApplyRequest{NodeID: nodeID, Meta: changes}, s.query())
		if err != nil {
			return err
		}
		return format.print(s.out, meta, func() { s.out.List(metaTable(meta), "No metadata") })
	})
}

func metaChanges(pairs, unset []string) (map[string]*string, error) {
	changes := map[string]*string{}
	for _, pair := range pairs {
		if err := keyValue(func(key, value string) { changes[key] = &value })(pair); err != nil {
			return nil, usagef("%q %v", pair, err)
		}
	}
	for _, key := range unset {
		if key = strings.TrimSpace(key); changes[key] != nil {
			return nil, usagef("%q is both set and unset", key)
		}
		changes[key] = nil
	}
	if len(changes) == 0 {
		return nil, usagef("give KEY=VALUE or -unset")
	}
	return changes, nil
}

func metaTable(meta *api.NodeMetaResponse) *output.Table {
	rows := output.NewTable("Key", "Value", "Source")
	for _, key := range sortedKeys(meta.Meta) {
		source := "configuration"
		if meta.Dynamic[key] != nil {
			source = "applied"
		}
		rows.Add(key, meta.Meta[key], source)
	}
	for _, key := range sortedKeys(meta.Static) {
		if _, kept := meta.Meta[key]; !kept {
			rows.Add(key, "", "unset")
		}
	}
	return rows
}
