// Package acl decides who may do what. It is pure: it is given the state, the time
// and what a request carried.
//
// A [Policy] is parsed from Nomad's policy language. A [Resolver] turns [Credentials]
// into a [Caller], who has the rights of some policies. Each HTTP route and RPC
// method declares a [Rule], which judges that caller. Package gate applies them.
package acl

import (
	"maps"
	"slices"
	"strings"
)

// Capability is a set of things that may be done. Where one is asked for, any of the set will do.
type Capability uint32

// The capabilities.
const (
	deny Capability = 1 << iota // overrides those beside it

	// In a namespace.
	ListJobs
	ParseJob
	ReadJob
	SubmitJob
	DispatchJob
	ReadJobScaling
	ScaleJob
	ReadLogs
	ReadFS
	AllocExec
	AllocNodeExec
	AllocLifecycle
	VolumeRead
	VolumeCreate
	VolumeRegister
	VolumeDelete
	VolumeWrite

	// On a host volume.
	mountReadOnly
	mountReadWrite

	// On nodes, agents, the cluster, a node pool or a variable.
	List
	Read
	Write
	Delete

	inert // is Nomad's, and guards nothing that drover has

	anything = ^(deny | inert)
)

// vocabulary is the words that one kind of block takes.
type vocabulary struct {
	policies     map[string]Capability
	capabilities map[string]Capability
}

const (
	namespaceRead  = ListJobs | ParseJob | ReadJob | ReadJobScaling | VolumeRead
	namespaceWrite = namespaceRead | SubmitJob | DispatchJob | ScaleJob | ReadLogs | ReadFS | AllocExec | AllocLifecycle | VolumeCreate
)

var (
	namespaceWords = vocabulary{
		policies: map[string]Capability{"deny": deny, "read": namespaceRead, "write": namespaceWrite, "scale": ReadJobScaling | ScaleJob},
		capabilities: map[string]Capability{
			"deny": deny, "list-jobs": ListJobs, "parse-job": ParseJob, "read-job": ReadJob, "submit-job": SubmitJob,
			"dispatch-job": DispatchJob, "read-job-scaling": ReadJobScaling, "scale-job": ScaleJob,
			"read-logs": ReadLogs, "read-fs": ReadFS,
			"alloc-exec": AllocExec, "alloc-node-exec": AllocNodeExec, "alloc-lifecycle": AllocLifecycle,

			"host-volume-read":     VolumeRead,
			"host-volume-create":   VolumeCreate | VolumeRead,
			"host-volume-register": VolumeRegister | VolumeCreate | VolumeRead,
			"host-volume-delete":   VolumeDelete,
			"host-volume-write":    VolumeWrite | VolumeDelete | VolumeRegister | VolumeCreate | VolumeRead,

			"csi-register-plugin": inert, "csi-write-volume": inert, "csi-read-volume": inert, "csi-list-volume": inert,
			"csi-mount-volume": inert, "list-scaling-policies": inert, "read-scaling-policy": inert,
			"sentinel-override": inert, "submit-recommendation": inert,
		},
	}
	variableWords = vocabulary{
		capabilities: map[string]Capability{"deny": deny, "list": List, "read": Read | List, "write": Write, "destroy": Delete},
	}
	poolWords = vocabulary{
		policies:     map[string]Capability{"deny": deny, "read": Read, "write": Read | Write | Delete},
		capabilities: map[string]Capability{"deny": deny, "read": Read, "write": Write, "delete": Delete},
	}
	volumeWords = vocabulary{
		policies:     map[string]Capability{"deny": deny, "read": mountReadOnly, "write": mountReadOnly | mountReadWrite},
		capabilities: map[string]Capability{"deny": deny, "mount-readonly": mountReadOnly, "mount-readwrite": mountReadWrite},
	}
	plainWords    = vocabulary{policies: map[string]Capability{"deny": deny, "read": Read, "write": Read | Write}}
	operatorWords = vocabulary{
		policies: plainWords.policies,
		capabilities: map[string]Capability{
			"deny": deny, "snapshot-save": inert, "license-read": inert, "keyring-read": inert, "keyring-rotate": inert, "keyring-delete": inert,
		},
	}
)

// has reports whether a set that was granted holds any of those wanted.
func (c Capability) has(wanted Capability) bool { return c&deny == 0 && c&wanted != 0 }

// name gives, for each of some capabilities, the word that grants it with the fewest others.
func (v vocabulary) name(wanted Capability) string {
	words := v.capabilities
	if words == nil {
		words = v.policies
	}
	var names []string
	for one := deny; one < inert; one <<= 1 {
		best := ""
		for _, word := range slices.Sorted(maps.Keys(words)) {
			if words[word]&one&wanted != 0 && (best == "" || words[word]&^words[best] == 0) {
				best = word
			}
		}
		if best != "" {
			names = append(names, best)
		}
	}
	return strings.Join(names, " or ")
}
