package structs

import "reflect"

// The limits are not exported, so that a release can raise them. docs/limits.md lists them all.
const (
	maxJobCount      = 50_000   // the sum of the counts of a job's groups
	maxJobBytes      = 8 << 20  // all the text in a job
	maxTaskEvents    = 100      // for each task in an AllocReport
	maxReasonBytes   = 4_096    // with an answer to an offer, or a verdict on readiness
	maxEndpoints     = 4_096    // in an AllocReport
	maxPayloadBytes  = 16 << 10 // of a dispatch
	maxVariableBytes = 64 << 10 // the names and values of a variable's items

	maxNameBytes        = 512 // an ID, or the name of a job, group, task, node and so on
	maxShortNameBytes   = 128 // the name of a namespace or node pool, or a node's ID
	maxDescriptionBytes = 256
	maxMetaBytes        = 64 << 10 // of a namespace or node pool

	maxGroups       = 10_000
	maxTasks        = 256 // in a group
	maxListed       = 256 // rules, volumes, services and the like, of one kind in one block
	maxDatacenters  = 1_000
	maxPorts        = 2_048 // in a group
	maxTargets      = 1_000 // in a spread
	maxConfigBytes  = 1 << 20
	maxPatternBytes = 256 << 10 // all the regular expressions in a job, as they are slow to compile

	// Sums of these stay within 64 bits over a million nodes, or any job.
	maxCPU      = 100_000_000 // MHz
	maxMemoryMB = 1 << 30
	maxDiskMB   = 1<<31 - 1
	maxCores    = 1 << 16
	maxDevices  = 4_096 // in a request, or on a node

	maxCustom = 1_000_000_000 // of one custom resource, in a request or on a node

	maxQuota  = 1 << 50
	maxWeight = 1_000_000

	maxConcurrent  = 1_000_000_000 // children of one job
	maxWindowNodes = 100_000
	lastYear       = 2200 // nanoseconds since 1970 must fit in 64 bits

	maxNodeBytes   = 1 << 20
	maxNodeEntries = 4_096 // attributes, meta keys, host volumes and the like, of one kind
	maxReportBytes = 1 << 20

	minMemoryMB = 10
	minDiskMB   = 10
	maxPort     = 65_535
)

// entryBytes is charged for each entry of a list or map, so that empty ones count.
const entryBytes = 8

// textBytes measures the part of a record that can grow: its text and entries.
func textBytes(v reflect.Value) (size int) {
	switch v.Kind() {
	case reflect.String:
		return v.Len()
	case reflect.Pointer:
		return textBytes(v.Elem())
	case reflect.Struct:
		for i := range v.NumField() { //nolint:modernize // Fields also describes each field, which this hot loop has no use for
			if field := v.Field(i); field.CanInterface() { // A time's zone is shared, and loaded lazily.
				size += textBytes(field)
			}
		}
	case reflect.Slice:
		if v.Type().Elem().Kind() == reflect.Uint8 {
			return v.Len()
		}
		for i := range v.Len() {
			size += entryBytes + textBytes(v.Index(i))
		}
	case reflect.Map:
		return mapBytes(v)
	default:
	}
	return size
}

func mapBytes(v reflect.Value) int {
	size := v.Len() * entryBytes
	if texts, ok := reflect.TypeAssert[map[string]string](v); ok { // the usual kind, read without copying
		for key, value := range texts {
			size += len(key) + len(value)
		}
		return size
	}
	for entry := v.MapRange(); entry.Next(); {
		size += textBytes(entry.Key()) + textBytes(entry.Value())
	}
	return size
}
