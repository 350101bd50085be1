package cli

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	"github.com/hashicorp/nomad/api"
	"github.com/spf13/cobra"

	"github.com/drover-sched/drover/internal/diagnose"
	"github.com/drover-sched/drover/internal/words"
	"github.com/drover-sched/drover/structs"
)

// maxOffers bounds what a press of Tab asks of a large cluster.
const maxOffers = 200

// candidate is a name that a shell may offer, and a note to tell it by.
type candidate struct{ name, note string }

// nameRequest is the command line so far.
type nameRequest struct {
	cmd   *cobra.Command
	args  []string
	typed string // the start of the word to complete
}

// nameSource returns at least the names that start with what was typed, or nothing if it fails.
type nameSource func(*session, nameRequest) []candidate

// fixedWords are what the placeholders stand for that need no agent.
var fixedWords = map[string][]string{
	"REBALANCE-GOAL": {string(structs.GoalRules), string(structs.GoalPack)},
	"JOB-GOAL":       {string(diagnose.Running), string(diagnose.Complete), string(diagnose.Stopped)},
	"TOPIC": {
		string(structs.TopicAllocation), string(structs.TopicDeployment), string(structs.TopicEvaluation), string(structs.TopicJob),
		string(structs.TopicMaintenance), string(structs.TopicNode), string(structs.TopicNodePool), string(structs.TopicService),
	},
}

// nameSources says where the names for each placeholder come from.
var nameSources = map[string]nameSource{
	"JOB":        byPrefix("/v1/jobs", func(r listed) candidate { return candidate{r.ID, cmp.Or(r.Outcome, r.Status)} }),
	"ALLOC":      allocCandidates,
	"NODE":       nodeCandidates,
	"TASK":       taskCandidates,
	"GROUP":      groupCandidates,
	"SERVICE":    serviceCandidates,
	"PATH":       variableCandidates,
	"DEPLOYMENT": byShortID("/v1/deployments", func(r listed) string { return words.Aside(r.JobID, r.Status) }),
	"EVAL":       byShortID("/v1/evaluations", func(r listed) string { return words.Aside(r.JobID, r.Status) }),
	"CLAIM":      byShortID("/v1/volumes/claims", func(r listed) string { return r.JobID }),
	"ACCESSOR":   byPrefix("/v1/acl/tokens", func(r listed) candidate { return candidate{r.AccessorID, r.Name} }),
	"NAMESPACE":  byPrefix("/v1/namespaces", listed.named),
	"POOL":       byPrefix("/v1/node/pools", listed.named),
	"WINDOW":     byPrefix("/v1/maintenance", listed.named),
	"POLICY":     byPrefix("/v1/acl/policies", listed.named),
	"VOLUME":     byPrefix("/v1/volumes?type=host", listed.named),
	"SNAPSHOT":   byPrefix("/v1/volumes/host/snapshots", listed.named),
	"ROLE": func(s *session, _ nameRequest) []candidate { // Their prefix is that of an ID.
		return s.candidates("/v1/acl/roles", "", "", listed.named)
	},
	"SERVER": serverCandidates,
}

// listed has the fields, of any kind of record, that name or describe it.
type listed struct {
	ID, AccessorID, Name, Path, JobID, Description, Status, ClientStatus, Outcome string
}

func (r listed) named() candidate { return candidate{cmp.Or(r.Name, r.ID), r.Description} }

func (s *session) candidates(route, prefix, filter string, of func(listed) candidate) (found []candidate) {
	query := s.query()
	query.Prefix, query.Filter, query.PerPage = prefix, filter, maxOffers
	records, _, _ := reader[[]listed](s, route)(query)
	for _, record := range records {
		found = append(found, of(record))
	}
	return found
}

func byPrefix(route string, of func(listed) candidate) nameSource {
	return func(s *session, r nameRequest) []candidate { return s.candidates(route, r.typed, "", of) }
}

func byShortID(route string, note func(listed) string) nameSource {
	return func(s *session, r nameRequest) []candidate {
		return s.anywhere().candidates(route, r.typed, "", func(record listed) candidate {
			if len(r.typed) > shortIDLength {
				return candidate{record.ID, note(record)}
			}
			return candidate{words.ShortID(record.ID), note(record)}
		})
	}
}

func nameStartsWith(text string) string {
	return fmt.Sprintf("Name matches %q", "^"+regexp.QuoteMeta(text))
}

// allocCandidates offers IDs and, once something is typed that starts none, the names of those that have not ended.
func allocCandidates(s *session, r nameRequest) []candidate {
	ids := byShortID("/v1/allocations", func(alloc listed) string { return words.Aside(alloc.Name, alloc.ClientStatus) })(s, r)
	if len(ids) > 0 {
		return ids
	}
	live := nameStartsWith(r.typed) + ` and (ClientStatus == "running" or ClientStatus == "pending")`
	return slices.Compact(s.anywhere().candidates("/v1/allocations", "", live, listed.named))
}

// nodeCandidates offers names or, if none fits, IDs.
func nodeCandidates(s *session, r nameRequest) []candidate {
	if names := s.candidates("/v1/nodes", "", nameStartsWith(r.typed), func(node listed) candidate { return candidate{node.Name, node.Status} }); len(names) > 0 {
		return names
	}
	return byShortID("/v1/nodes", func(node listed) string { return node.Name })(s, r)
}

func variableCandidates(s *session, r nameRequest) []candidate {
	if r.cmd.Parent().Name() != "var" {
		return nil
	}
	return s.candidates("/v1/vars", r.typed, "", func(v listed) candidate { return candidate{name: v.Path} })
}

func taskCandidates(s *session, r nameRequest) []candidate {
	if len(r.args) == 0 || r.cmd.Parent().Name() != "alloc" {
		return nil
	}
	id := r.args[0]
	if byJob, _ := r.cmd.Flags().GetBool("job"); byJob {
		id, _ = s.newestAlloc(id, "")
	}
	_, alloc, err := s.findAlloc(id)
	if err != nil {
		return nil
	}
	return plainCandidates(taskNames(alloc))
}

func groupCandidates(s *session, r nameRequest) []candidate {
	if len(r.args) == 0 {
		return nil
	}
	_, job, _ := s.readJob(r.args[0])
	return plainCandidates(groupNames(cmp.Or(job, &api.Job{})))
}

func serviceCandidates(s *session, _ nameRequest) []candidate {
	return plainCandidates(s.serviceNames())
}

func serverCandidates(s *session, _ nameRequest) (found []candidate) {
	known, _, _ := reader[api.ServerMembers](s, "/v1/agent/members")(s.query())
	for _, member := range known.Members {
		found = append(found, candidate{member.Name, member.Status})
	}
	return found
}

func plainCandidates(names []string) (found []candidate) {
	for _, name := range names {
		found = append(found, candidate{name: name})
	}
	return found
}
