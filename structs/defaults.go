package structs

import (
	"bytes"
	"cmp"
	"encoding/json"
	"path"
	"slices"
	"strings"
	"time"
)

// SetDefaults gives each field that was left at zero the value that a job file
// would. A group's Count is the exception, as 0 is a count like any other.
func (j *Job) SetDefaults() {
	fallBack(&j.Name, j.ID)
	fallBack(&j.Namespace, DefaultNamespace)
	fallBack(&j.Region, "global")
	fallBack(&j.Type, JobTypeService)
	fallBack(&j.Priority, 50)
	fallBack(&j.NodePool, DefaultNodePool)
	if len(j.Datacenters) == 0 {
		j.Datacenters = []string{"*"}
	}
	if j.Periodic != nil {
		fallBack(&j.Periodic.TimeZone, "UTC")
	}
	if j.Parameterized != nil {
		fallBack(&j.Parameterized.Payload, "optional")
	}
	for i := range j.DependsOn {
		fallBack(&j.DependsOn[i].Until, UntilHealthy)
	}
	setRuleDefaults(j.Constraints, j.Affinities)
	for _, g := range j.Groups {
		if g != nil {
			g.setDefaults(j)
		}
	}
}

func fallBack[T comparable](field *T, value T) { *field = cmp.Or(*field, value) }

func setRuleDefaults(constraints []Constraint, affinities []Affinity) {
	for i := range constraints {
		fallBack(&constraints[i].Operator, "=")
	}
	for i := range affinities {
		fallBack(&affinities[i].Operator, "=")
	}
}

func (g *Group) setDefaults(j *Job) {
	fallBack(&g.Disk.SizeMB, 300)
	fallBack(&g.Network.Mode, "host")
	for i := range g.Network.Ports {
		fallBack(&g.Network.Ports[i].HostNetwork, DefaultHostNetwork)
	}
	// Static ports go first, as the HTTP API lists the two kinds apart.
	slices.SortStableFunc(g.Network.Ports, func(a, b Port) int { return cmp.Compare(min(b.Static, 1), min(a.Static, 1)) })
	slices.SortStableFunc(g.Volumes, func(a, b Volume) int { return cmp.Compare(a.Name, b.Name) })
	setRuleDefaults(g.Constraints, g.Affinities)
	g.setPolicyDefaults(j.Type)
	setServiceDefaults(g.Services, j.Name, g.Name)
	for _, t := range g.Tasks {
		if t != nil {
			t.setDefaults(j.Type)
			setServiceDefaults(t.Services, j.Name, g.Name, t.Name)
		}
	}
}

var (
	defaultUpdate = UpdatePolicy{
		MaxParallel: 1, HealthCheck: "checks", MinHealthyTime: 10 * time.Second,
		HealthyDeadline: 5 * time.Minute, ProgressDeadline: 10 * time.Minute, Stagger: 30 * time.Second,
	}
	defaultMigrate = MigratePolicy{
		MaxParallel: 1, HealthCheck: "checks", MinHealthyTime: 10 * time.Second, HealthyDeadline: 5 * time.Minute,
	}
)

func (g *Group) setPolicyDefaults(kind JobType) {
	fallBack(&g.Reschedule, defaultReschedule(kind))
	if !kind.RunsOnce() {
		fallBack(&g.Update, new(defaultUpdate))
	}
	if kind == JobTypeService {
		fallBack(&g.Migrate, new(defaultMigrate))
	}
	if g.Reschedule != nil {
		fallBack(&g.Reschedule.DelayFunction, DelayConstant)
	}
	if g.Update != nil {
		fallBack(&g.Update.HealthCheck, "checks")
		fallBack(&g.Update.HealthyDeadline, 5*time.Minute)
		fallBack(&g.Update.Stagger, defaultUpdate.Stagger)
	}
	if g.Migrate != nil {
		fallBack(&g.Migrate.HealthCheck, "checks")
		fallBack(&g.Migrate.HealthyDeadline, 5*time.Minute)
	}
	if g.Disconnect != nil {
		fallBack(&g.Disconnect.Reconcile, KeepBestScore)
	}
	if g.Disruption != nil {
		fallBack(&g.Disruption.Consent, ConsentAuto)
	}
	if g.Fallback != nil {
		fallBack(&g.Fallback.ReadyWithin, 2*time.Minute)
	}
}

func defaultReschedule(kind JobType) *ReschedulePolicy {
	switch kind {
	case JobTypeService:
		return &ReschedulePolicy{Unlimited: true, Delay: 30 * time.Second, DelayFunction: DelayExponential, MaxDelay: time.Hour}
	case JobTypeBatch:
		return &ReschedulePolicy{Attempts: 1, Interval: 24 * time.Hour, Delay: 5 * time.Second, DelayFunction: DelayConstant}
	default:
		return nil
	}
}

func defaultRestart(kind JobType) *RestartPolicy {
	if kind.RunsOnce() {
		return &RestartPolicy{Attempts: 3, Interval: 24 * time.Hour, Delay: 15 * time.Second}
	}
	return &RestartPolicy{Attempts: 2, Interval: 30 * time.Minute, Delay: 15 * time.Second}
}

func (t *Task) setDefaults(kind JobType) {
	if t.Resources.Cores == 0 {
		fallBack(&t.Resources.CPU, 100)
	}
	fallBack(&t.Resources.MemoryMB, 300)
	fallBack(&t.KillTimeout, 5*time.Second)
	fallBack(&t.Logs.MaxFiles, 10)
	fallBack(&t.Logs.MaxFileSizeMB, 10)
	fallBack(&t.Restart, defaultRestart(kind))
	fallBack(&t.Restart.Mode, RestartModeFail)
	setRuleDefaults(t.Constraints, t.Affinities)
	for i := range t.Resources.Devices {
		device := &t.Resources.Devices[i]
		fallBack(&device.Count, 1)
		setRuleDefaults(device.Constraints, device.Affinities)
	}
	t.setFileDefaults()
	t.Config = canonicalConfig(t.Config)
}

func (t *Task) setFileDefaults() {
	for i := range t.Templates {
		template := &t.Templates[i]
		fallBack(&template.ChangeMode, "restart")
		fallBack(&template.Perms, "0644")
		fallBack(&template.LeftDelimiter, "{{")
		fallBack(&template.RightDelimiter, "}}")
		template.ChangeSignal = strings.ToUpper(template.ChangeSignal)
	}
	for i := range t.Artifacts {
		artifact := &t.Artifacts[i]
		fallBack(&artifact.Mode, "any")
		if artifact.Mode == "file" {
			fallBack(&artifact.Destination, "local/"+path.Base(artifact.Source))
		}
		fallBack(&artifact.Destination, "local/")
	}
	for i := range t.VolumeMounts {
		fallBack(&t.VolumeMounts[i].PropagationMode, "private")
	}
}

// setServiceDefaults names a service after its owners, outermost first.
func setServiceDefaults(services []Service, owners ...string) {
	tooLong := func(name string) bool { return len(name) > maxNameBytes } // to copy; Validate refuses it
	for i := range services {
		service := &services[i]
		if service.Name == "" && !slices.ContainsFunc(owners, tooLong) {
			service.Name = strings.Join(owners, "-")
		}
		fallBack(&service.Provider, "consul")
		fallBack(&service.AddressMode, "auto")
		fallBack(&service.OnUpdate, "require_healthy")
		for k := range service.Checks {
			fallBack(&service.Checks[k].OnUpdate, service.OnUpdate)
		}
	}
}

// canonicalConfig sorts keys and drops blanks, so that equal configurations
// have equal bytes. What is not a JSON object is left for Validate to refuse.
func canonicalConfig(config json.RawMessage) json.RawMessage {
	if !json.Valid(config) {
		return config
	}
	var fields map[string]any
	decoder := json.NewDecoder(bytes.NewReader(config))
	decoder.UseNumber()
	if decoder.Decode(&fields) != nil {
		return config
	}
	if len(fields) == 0 {
		return nil
	}
	sorted, err := json.Marshal(fields)
	if err != nil {
		return config
	}
	return sorted
}

// SetDefaults names the node after its ID, and puts it in datacenter "dc1" and
// the default pool, on loopback with dynamic ports 20000 to 32000, unless it
// says otherwise.
func (n *Node) SetDefaults() {
	fallBack(&n.Name, n.ID)
	fallBack(&n.Datacenter, "dc1")
	fallBack(&n.Pool, DefaultNodePool)
	fallBack(&n.DynamicPorts.Min, 20000)
	fallBack(&n.DynamicPorts.Max, 32000)
	fallBack(&n.TotalCores, len(n.ReservableCores))
	if len(n.Addresses) == 0 {
		n.Addresses = []NodeAddress{{IP: "127.0.0.1"}}
	}
	for i := range n.Addresses {
		fallBack(&n.Addresses[i].Network, DefaultHostNetwork)
	}
}
