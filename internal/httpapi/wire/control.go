package wire

import (
	"github.com/hashicorp/nomad/api"

	"github.com/drover-sched/drover/structs"
)

// FromFileInfo converts an entry of an allocation's folder.
func FromFileInfo(f structs.FileInfo) api.AllocFileInfo {
	return api.AllocFileInfo{
		Name: f.Name, IsDir: f.Mode.IsDir(), Size: f.Size, FileMode: f.Mode.String(), ModTime: f.ModTime, ContentType: f.ContentType,
	}
}

// FromCheckResults converts the checks of the allocation with that name.
func FromCheckResults(allocName string, results []structs.CheckResult) api.AllocCheckStatuses {
	out := make(api.AllocCheckStatuses, len(results))
	for _, r := range results {
		status := api.AllocCheckStatus{
			ID: r.ID, Check: r.Name, Group: allocName, Service: r.Service, Task: r.Task,
			Mode: "healthiness", Status: string(r.Status), StatusCode: r.StatusCode, Output: r.Output,
		}
		if r.Readiness {
			status.Mode = "readiness"
		}
		if !r.Time.IsZero() {
			status.Timestamp = r.Time.Unix()
		}
		out[r.ID] = status
	}
	return out
}

// NodeMeta is a node's metadata. It names the node, which the request need not.
type NodeMeta struct {
	api.NodeMetaResponse
	NodeID string
}

// FromNodeMeta converts a node's metadata.
func FromNodeMeta(nodeID string, m structs.NodeMeta) NodeMeta {
	return NodeMeta{api.NodeMetaResponse{Meta: neverNull(m.Effective), Static: neverNull(m.Static), Dynamic: neverNull(m.Dynamic)}, nodeID}
}

func neverNull[V any](entries map[string]V) map[string]V {
	if entries == nil {
		return map[string]V{}
	}
	return entries
}

// Reconciliation is what a node found when it compared its allocations with the server's.
type Reconciliation struct {
	NodeID   string
	DryRun   bool
	Findings []structs.Finding
}
