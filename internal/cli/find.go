package cli

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/hashicorp/nomad/api"
	"github.com/spf13/cobra"

	"github.com/drover-sched/drover/internal/apijob"
	"github.com/drover-sched/drover/internal/cli/connection"
	"github.com/drover-sched/drover/internal/httpapi/wire"
	"github.com/drover-sched/drover/internal/words"
)

func (s *session) jobLookup() lookup[*wire.JobStub] {
	return lookup[*wire.JobStub]{
		kind: "job", list: reader[[]*wire.JobStub](s, "/v1/jobs"), suggests: true,
		id:       func(job *wire.JobStub) string { return job.ID },
		describe: func(job *wire.JobStub) string { return words.Aside("in namespace "+job.Namespace, outcomeText(job)) },
		advice:   fmt.Sprintf("`%s` lists them", s.command("job status")),
	}
}

// findJobStub returns a job as it is listed. If only another namespace has it, the error says so.
func (s *session) findJobStub(prefix string) (*wire.JobStub, error) {
	job, err := s.jobLookup().find(s, prefix)
	if connection.IsForbidden(err) && s.namespace != api.AllNamespacesNamespace {
		return s.unlistedJob(prefix)
	}
	if isNoMatch(err) && s.namespace != api.AllNamespacesNamespace {
		everywhere := s.jobLookup()
		everywhere.suggests = false
		if other, missing := everywhere.find(s.in(api.AllNamespacesNamespace), prefix); missing == nil {
			err = fmt.Errorf("%w\nNamespace %q has a job %q; to mean that, add -namespace %[2]s", err, other.Namespace, other.ID)
		}
	}
	return job, err
}

// unlistedJob takes an ID as whole, for a token that may not list jobs. One that may not
// read the job either may still have the one right that the command needs.
func (s *session) unlistedJob(id string) (*wire.JobStub, error) {
	job, _, err := s.client.Jobs().Info(id, s.query())
	switch {
	case connection.IsNotFound(err):
		return nil, noMatch{fmt.Errorf("no job is called %q; give its whole ID, as the token lacks list-jobs", id)}
	case err != nil && !connection.IsForbidden(err):
		return nil, err
	}
	return &wire.JobStub{JobListStub: api.JobListStub{ID: id, Namespace: s.namespace, Status: valueOf(valueOf(job).Status)}}, nil
}

// findJob returns a job's ID, and the session for its namespace.
func (s *session) findJob(prefix string) (*session, string, error) {
	job, err := s.findJobStub(prefix)
	if err != nil {
		return nil, "", err
	}
	return s.in(job.Namespace), job.ID, nil
}

// jobToFilterBy completes a prefix, but lets through an ID that no job has, as records can outlast their job.
func (s *session) jobToFilterBy(text string) string {
	if job, err := s.jobLookup().find(s, text); err == nil {
		return job.ID
	}
	return text
}

// onJob is remote for a command whose first argument names a job. It passes on the other arguments.
func (a *app) onJob(cmd *cobra.Command, run func(s *session, id string, args []string) error) *cobra.Command {
	return a.remote(cmd, func(s *session, args []string) error {
		s, id, err := s.findJob(args[0])
		if err != nil {
			return err
		}
		s.noteJob(id)
		return run(s, id, args[1:])
	})
}

// readJob returns the job that a prefix names, and the session for its namespace.
func (s *session) readJob(prefix string) (*session, *api.Job, error) {
	s, id, err := s.findJob(prefix)
	if err != nil {
		return nil, nil, err
	}
	job, _, err := s.client.Jobs().Info(id, s.query())
	return s, job, err
}

// anywhere widens a session to every namespace, unless one was asked for. It
// suits IDs that are unique across them.
func (s *session) anywhere() *session { return s.in(cmp.Or(s.namespace, api.AllNamespacesNamespace)) }

// findAllocStub takes the start of an ID, or a name such as web.app[0], which means the newest to have had it.
func (s *session) findAllocStub(text string) (*api.AllocationListStub, error) {
	s = s.anywhere()
	byID := lookup[*api.AllocationListStub]{
		kind: "allocation", list: s.client.Allocations().List,
		id: func(alloc *api.AllocationListStub) string { return alloc.ID },
		describe: func(alloc *api.AllocationListStub) string {
			return fmt.Sprintf("%s (%s) on %s, in namespace %s", alloc.Name, alloc.ClientStatus, alloc.NodeName, alloc.Namespace)
		},
		advice: "`drover job status JOB` lists the allocations of a job",
	}
	if !strings.HasSuffix(text, "]") {
		return byID.find(s, text)
	}
	query := s.query()
	query.Filter = fmt.Sprintf("Name == %q", text)
	named, _, err := byID.list(query)
	if err != nil {
		return nil, err
	}
	// Several may be current: a canary and its original, a system job's, or those of two namespaces.
	current := slices.DeleteFunc(slices.Clone(named), hasEnded)
	if len(current) == 0 && len(named) > 0 {
		current = append(current, slices.MinFunc(named, newestFirst))
	}
	return byID.only(s, text, current)
}

// findAlloc returns an allocation, and the session for its namespace.
func (s *session) findAlloc(prefix string) (*session, *api.Allocation, error) {
	s, alloc, err := s.findWholeAlloc(prefix)
	if err != nil {
		return nil, nil, err
	}
	return s, &alloc.Allocation, nil
}

// findWholeAlloc is findAlloc with drover's own fields.
func (s *session) findWholeAlloc(prefix string) (*session, *wire.Allocation, error) {
	stub, err := s.findAllocStub(prefix)
	if err != nil {
		return nil, nil, err
	}
	s = s.in(stub.Namespace)
	var reply struct {
		wire.Allocation
		Job apijob.Job
	}
	_, err = s.client.Raw().Query("/v1/allocation/"+url.PathEscape(stub.ID), &reply, s.query())
	reply.SetJob(&reply.Job)
	return s, &reply.Allocation, err
}

func (s *session) findEval(prefix string) (*wire.Evaluation, error) {
	return lookup[*wire.Evaluation]{
		kind: "evaluation", list: s.evalsAt("/v1/evaluations"),
		id:       func(eval *wire.Evaluation) string { return eval.ID },
		describe: func(eval *wire.Evaluation) string { return words.Aside(eval.JobID, eval.Status) },
		advice:   "`drover eval list` lists them",
	}.find(s.anywhere(), prefix)
}

// findDeployment returns a deployment, and the session for its namespace.
func (s *session) findDeployment(prefix string) (*session, *api.Deployment, error) {
	d, err := lookup[*api.Deployment]{
		kind: "deployment", list: s.client.Deployments().List,
		id:       func(d *api.Deployment) string { return d.ID },
		describe: func(d *api.Deployment) string { return words.Aside(d.JobID, d.Status) },
		advice:   "`drover deployment list` lists them",
	}.find(s.anywhere(), prefix)
	if err != nil {
		return nil, nil, err
	}
	return s.in(d.Namespace), d, nil
}

// latestDeployment returns nil if the job has none.
func (s *session) latestDeployment(jobID string) (*api.Deployment, error) {
	d, _, err := s.client.Jobs().LatestDeployment(jobID, s.query())
	return d, err
}

// findNode takes a node's name, or else the start of its ID. Names come first
// because one such as "db1" could be the start of another node's ID.
func (s *session) findNode(text string) (*api.NodeListStub, error) {
	byID := lookup[*api.NodeListStub]{
		kind: "node", list: s.client.Nodes().List,
		id:       func(node *api.NodeListStub) string { return node.ID },
		describe: func(node *api.NodeListStub) string { return words.Aside(node.Name, node.Status) },
		advice:   "`drover node status` lists them",
	}
	query := s.query()
	query.Filter = fmt.Sprintf("Name == %q", text)
	if named, _, err := byID.list(query); err == nil && len(named) > 0 {
		return byID.only(s, text, named)
	}
	node, err := byID.find(s, text)
	if isNoMatch(err) { // It is a name that could have been misspelled.
		byName := byID
		byName.id, byName.suggests = func(node *api.NodeListStub) string { return node.Name }, true
		return byName.only(s, text, nil)
	}
	return node, err
}
