package ui

import (
	"github.com/drover-sched/drover/internal/acl"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// route is a page or an action.
type route struct {
	pattern string // for an [http.ServeMux]
	needs   need   // nil if it has no use for the cluster; its handler is then given no state
	handle  func(*visit) error
	watch   func(*visit) watcher // nil unless the page keeps itself current
}

// need gives the rule of a request: that of the API's route for the same thing.
// Where a form names what is acted on, the handler adds a rule with [visit.require].
type need func(*visit) acl.Rule

var routes = []route{
	{"GET /ui/jobs", across(acl.ListJobs), showJobs, watchJobList},
	{"GET /ui/jobs/run", always(acl.Somewhere(acl.SubmitJob)), showEditor, nil},
	{"POST /ui/jobs/run", always(acl.Somewhere(acl.SubmitJob)), planOrRun, nil},
	{"GET /ui/jobs/{key...}", readsJob, showJob, watchJob},
	{"GET /ui/jobs/{key}/allocations", readsJob, showJobAllocations, watchJob},
	{"GET /ui/jobs/{key}/versions", readsJob, showVersions, watchJobVersions},
	{"GET /ui/jobs/{key}/definition", readsJob, showDefinition, watchJobVersions},
	{"GET /ui/jobs/{key}/explain", readsJob, showExplanation, nil},
	{"GET /ui/jobs/{key}/stop", both(readsJob, submitsJob), confirmStop, nil},
	{"POST /ui/jobs/{key}/stop", submitsJob, stopJob, nil},
	{"GET /ui/jobs/{key}/scale", both(readsJob, scalesJob), confirmScale, nil},
	{"POST /ui/jobs/{key}/scale", scalesJob, scaleJob, nil},
	{"GET /ui/jobs/{key}/revert", both(readsJob, submitsJob), confirmRevert, nil},
	{"POST /ui/jobs/{key}/revert", submitsJob, revertJob, nil},
	{"GET /ui/deployments/{id}/promote", both(onDeployment(acl.ReadJob), onDeployment(acl.SubmitJob)), confirmPromotion, nil},
	{"POST /ui/deployments/{id}/promote", onDeployment(acl.SubmitJob), promote, nil},

	{"GET /ui/allocations/{id}", readsAllocation, showAllocation, watchAllocation},
	{"GET /ui/allocations/{id}/log", readsLogs, streamLog, nil},

	{"GET /ui/clients", always(acl.NodeRead), showNodes, watchNodes},
	{"GET /ui/clients/{id}", always(acl.NodeRead), showNode, watchNodes},
	{"GET /ui/clients/{id}/drain", always(acl.All(acl.NodeRead, acl.NodeWrite)), confirmDrain, nil},
	{"POST /ui/clients/{id}/drain", always(acl.NodeWrite), drainNode, nil},
	{"POST /ui/clients/{id}/cancel-drain", always(acl.NodeWrite), cancelDrain, nil},
	{"POST /ui/clients/{id}/eligible", always(acl.NodeWrite), makeEligible, nil},

	{"GET /ui/queue", across(acl.ReadJob), showQueue, watchJobs},

	{"GET /ui/maintenance", always(acl.ReadWindows), showWindows, watchWindows},
	{"GET /ui/maintenance/{id}", always(acl.ReadWindows), showWindow, watchWindows},
	{"POST /ui/maintenance/{id}/offers/{key}", submitsJob, answerOffer, nil},

	{"GET /ui/services", listsServices, showServices, watchServices},
	{"GET /ui/services/{key...}", readsService, showService, watchServices},

	{"GET /ui/variables", always(acl.Known), showVariables, watchVariables},
	{"GET /ui/variables/var/{key...}", readsVariable, showVariable, watchVariable},

	{"GET /ui/sign-in", open, showSignIn, nil},
	{"POST /ui/sign-in", open, signIn, nil},
	{"POST /ui/sign-out", nil, signOut, nil},
	{"POST /ui/theme", nil, setTheme, nil},

	{"GET /{$}", open, leadHome, nil},
	{"GET /ui", open, leadHome, nil},
	{"GET /ui/{$}", open, leadHome, nil},
	{"GET /ui/jobs/{$}", nil, leadTo(jobsPath), nil},
	{"GET /ui/nodes", nil, leadTo(nodesPath), nil},
	{"GET /ui/topology", nil, leadTo(nodesPath), nil},
	{"GET /ui/settings/tokens", nil, leadTo(signInPath), nil},
	{"/", open, noSuchPage, nil},
}

var routesWithoutServer = []route{{"/", nil, showNoServer, nil}}

var (
	open       = always(func(*acl.Caller, *state.Snapshot) error { return nil })
	readsJob   = onJob(acl.ReadJob)
	submitsJob = onJob(acl.SubmitJob)
	scalesJob  = onJob(acl.ScaleJob | acl.SubmitJob)
)

func always(rule acl.Rule) need { return func(*visit) acl.Rule { return rule } }

func both(a, b need) need { return func(v *visit) acl.Rule { return acl.All(a(v), b(v)) } }

// across is for a list, which must leave out the namespaces that lack the capability.
func across(wanted acl.Capability) need {
	return func(v *visit) acl.Rule { return acl.Across(v.namespace(), wanted) }
}

func onJob(wanted acl.Capability) need {
	return func(v *visit) acl.Rule { return acl.In(v.jobKey().Namespace, wanted) }
}

func onDeployment(wanted acl.Capability) need {
	return func(v *visit) acl.Rule { return acl.OnDeployment(v.id(), wanted) }
}

// readsAllocation lets an unknown ID through, as it may be a prefix. The handler judges what it finds.
func readsAllocation(v *visit) acl.Rule { return acl.UnlessGone(acl.OnAllocation(v.id(), acl.ReadJob)) }

func readsLogs(v *visit) acl.Rule { return logsRule(v.id()) }

func logsRule(allocID string) acl.Rule {
	return acl.NodeCall(structs.NodeCall{Method: structs.MethodLogs, AllocID: allocID})
}

func listsServices(v *visit) acl.Rule { return acl.Services(v.namespace()) }

func readsService(v *visit) acl.Rule { return acl.Services(v.serviceKey().Namespace) }

func readsVariable(v *visit) acl.Rule { return acl.OnVariable(v.variableKey(), acl.Read) }

func leadTo(path string) func(*visit) error {
	return func(v *visit) error {
		if query := v.query.Encode(); query != "" {
			return v.redirect(path + "?" + query)
		}
		return v.redirect(path)
	}
}

func leadHome(v *visit) error { return leadTo(v.home())(v) }

// home is the first section that is of use to the caller. Whoever may see none is refused at the jobs.
func (v *visit) home() string {
	switch {
	case v.may(acl.Somewhere(acl.ListJobs)):
	case v.may(acl.NodeRead):
		return nodesPath
	case v.may(acl.Services(allNamespaces)):
		return servicesPath
	case v.may(acl.Known):
		return variablesPath
	}
	return jobsPath
}

func noSuchPage(*visit) error { return structs.ErrNotFound.Withf("there is no page at this address") }
