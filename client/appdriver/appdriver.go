// Package appdriver runs whole apps on a cluster for integration and chaos
// tests: it schedules them from a folder of specs, waits for them, disturbs,
// scales and snapshots them, and takes them away again.
//
// Each instance of an app has a namespace of its own, so its jobs, services,
// variables and volumes keep the names that their files give them.
// Start with [New] and [Driver]; docs/app-driver.md describes the folder.
package appdriver

import (
	"context"

	"github.com/drover-sched/drover/client/remote"
	"github.com/drover-sched/drover/structs"
)

// Driver is what a test does to apps. It is safe for concurrent use.
//
// A call that waits does so on blocking queries, until its context ends. Each
// error is an [*Error] or, from Schedule, several joined. A node is given by its name or its whole ID.
//
// [New] returns the one implementation. Methods may be added, so a type that wraps a Driver should embed it.
type Driver interface {
	// Schedule makes the volumes and submits the jobs of one instance of some apps, and does
	// not wait for them. It returns an App for each, even if some failed, so that all can be
	// destroyed. With bad arguments it returns none, and has changed nothing.
	Schedule(ctx context.Context, instance string, options ScheduleOptions) ([]*App, error)
	// WaitForRunning waits until, in all the app's jobs at once, each group has its count of
	// healthy allocations of the current version, and nothing is rolling out or stopping.
	// Batch work need only have started. It gives up early if a job cannot get there unaided.
	WaitForRunning(ctx context.Context, app *App) error
	// GetNodesForApp returns the nodes on which the app has live allocations, by name.
	GetNodesForApp(ctx context.Context, app *App) ([]*structs.Node, error)
	// DeleteTasks ends the app's running tasks, and leaves the healing to the cluster.
	// It returns once the server knows, so a WaitForRunning after it waits for the healing.
	DeleteTasks(ctx context.Context, app *App, options DeleteTasksOptions) error
	// Describe gathers a support bundle, of whatever can be reached.
	Describe(ctx context.Context, app *App) (*Bundle, error)

	// GetScaleFactorMap returns the count of each group of the app's service and batch jobs.
	GetScaleFactorMap(ctx context.Context, app *App) (map[Group]int, error)
	// ScaleApplication sets the counts of some groups, in one new version of each job,
	// and makes the per_alloc volumes that they come to need. It does not wait.
	ScaleApplication(ctx context.Context, app *App, counts map[Group]int) error

	// Destroy purges the app's jobs, with any children, and keeps its volumes. It does not wait.
	Destroy(ctx context.Context, app *App) error
	// WaitForDestroy waits until the app's jobs are gone and all their allocations have
	// exited. It then deletes the app's namespace, unless volumes or snapshots are left there.
	WaitForDestroy(ctx context.Context, app *App) error

	// GetVolumes returns the app's volumes, by name.
	GetVolumes(ctx context.Context, app *App) ([]*structs.DynamicVolume, error)
	// GetVolumeParameters returns the parameters of each of the app's volumes, under its name.
	GetVolumeParameters(ctx context.Context, app *App) (map[string]map[string]string, error)
	// InspectVolumes waits until the app's volumes are made, and checks that none is
	// missing, that each is ready, and that so is its node.
	InspectVolumes(ctx context.Context, app *App) error
	// SnapshotVolumes copies each of the app's volumes, and waits until the copies are ready. The name is optional.
	SnapshotVolumes(ctx context.Context, app *App, name string) ([]*structs.VolumeSnapshot, error)
	// GetSnapshots returns the snapshots of the app's volumes, oldest first.
	GetSnapshots(ctx context.Context, app *App) ([]*structs.VolumeSnapshot, error)
	// DeleteVolumes deletes all that is left of a destroyed app, and waits for that:
	// its volumes with their data, its snapshots and its namespace.
	DeleteVolumes(ctx context.Context, app *App, options DeleteVolumesOptions) error

	// IsNodeReady returns nil if a node takes allocations now, and otherwise says why not.
	IsNodeReady(ctx context.Context, node string) error
	// WaitForNode waits until a node, which need not have joined yet, has a status.
	WaitForNode(ctx context.Context, node string, status structs.NodeStatus) error
}

// Cluster is the calls that a driver makes: pass a *client.Client or a *server.Server,
// which document them. Methods may be added to it, so a type that stands in for one should embed one.
type Cluster interface {
	// UpdateNamespace creates a namespace, or changes it.
	UpdateNamespace(ctx context.Context, update structs.NamespaceUpdate) (structs.Receipt, error)
	// DeleteNamespace removes a namespace that holds nothing.
	DeleteNamespace(ctx context.Context, name string) (structs.Receipt, error)

	// SubmitJob registers a job, or its next version.
	SubmitJob(ctx context.Context, job *structs.Job, options structs.SubmitOptions) (structs.Receipt, error)
	// StopJob stops or purges a job.
	StopJob(ctx context.Context, key structs.JobKey, options structs.StopOptions) (structs.Receipt, error)
	// Jobs lists every job.
	Jobs(ctx context.Context, wait structs.Wait) ([]*structs.JobSummary, uint64, error)
	// Job returns the latest version of a job.
	Job(ctx context.Context, key structs.JobKey, wait structs.Wait) (*structs.Job, uint64, error)
	// JobAllocations lists a job's allocations.
	JobAllocations(ctx context.Context, key structs.JobKey, wait structs.Wait) ([]*structs.Allocation, uint64, error)
	// JobEvaluations lists a job's evaluations.
	JobEvaluations(ctx context.Context, key structs.JobKey, wait structs.Wait) ([]*structs.Evaluation, uint64, error)
	// JobDeployments lists a job's deployments.
	JobDeployments(ctx context.Context, key structs.JobKey, wait structs.Wait) ([]*structs.Deployment, uint64, error)
	// Allocation returns one allocation.
	Allocation(ctx context.Context, id string, wait structs.Wait) (*structs.Allocation, uint64, error)
	// StopAllocation stops an allocation, which is then replaced.
	StopAllocation(ctx context.Context, id string, options structs.StopAllocationOptions) (structs.Receipt, error)
	// Events returns the changes after an index.
	Events(ctx context.Context, filter structs.EventFilter, wait structs.Wait) ([]structs.Event, uint64, error)

	remote.Dialer
	// Nodes lists every node.
	Nodes(ctx context.Context, wait structs.Wait) ([]*structs.Node, uint64, error)
	// Node returns one node.
	Node(ctx context.Context, id string, wait structs.Wait) (*structs.Node, uint64, error)

	// PutVolume creates a host volume, or changes it.
	PutVolume(ctx context.Context, spec structs.VolumeSpec) (*structs.DynamicVolume, error)
	// DeleteVolume removes a host volume and its files.
	DeleteVolume(ctx context.Context, id string, options structs.DeleteVolumeOptions) (structs.Receipt, error)
	// Volumes lists host volumes.
	Volumes(ctx context.Context, filter structs.VolumeFilter, wait structs.Wait) ([]*structs.DynamicVolume, uint64, error)
	// SnapshotVolume copies a host volume on its node.
	SnapshotVolume(ctx context.Context, volumeID, name string) (*structs.VolumeSnapshot, error)
	// DeleteVolumeSnapshot removes such a copy.
	DeleteVolumeSnapshot(ctx context.Context, id string, options structs.DeleteVolumeOptions) (structs.Receipt, error)
	// VolumeSnapshots lists such copies.
	VolumeSnapshots(ctx context.Context, filter structs.VolumeFilter, wait structs.Wait) ([]*structs.VolumeSnapshot, uint64, error)
}

// Config describes a driver.
type Config struct {
	// Cluster is where the apps run. It is required.
	Cluster Cluster
	// Dir is the folder of app specs.
	Dir string
	// Vars holds "name=value" pairs, for those job files that declare the variable.
	Vars []string
}

// New reads and checks every spec in a folder, and makes no call to the cluster. There is nothing to close.
func New(config Config) (Driver, error) {
	if config.Cluster == nil {
		return nil, &Error{Op: "New", Err: structs.ErrInvalid.Withf("Config.Cluster is required")}
	}
	specs, err := loadSpecs(config.Dir, config.Vars)
	if err != nil {
		return nil, err
	}
	return &driver{cluster: config.Cluster, nodes: remote.New(config.Cluster), specs: specs}, nil
}

type driver struct {
	cluster Cluster
	nodes   *remote.Nodes
	specs   map[string]*spec // by app key
}
