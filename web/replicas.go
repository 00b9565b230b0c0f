package web

import (
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"decant/service"
)

// UpsertTablesPath is the address of a cluster's upsert tables.
func UpsertTablesPath(clusterID string) string { return ClusterPath(clusterID) + "/upsert-tables" }

// ReplicasPath is the address of the page on one table's replicas.
func ReplicasPath(clusterID, table string) string {
	return UpsertTablesPath(clusterID) + "/" + url.PathEscape(table)
}

func addressesPath(clusterID string) string { return ClusterPath(clusterID) + "/server-addresses" }

func segmentPath(checkID, segment string) string {
	return withQuery("/replica-checks/"+url.PathEscape(checkID), "segment", segment)
}

// UpsertTableList is a cluster's upsert tables, or why they cannot be listed.
type UpsertTableList struct {
	Cluster service.Cluster
	Tables  []service.UpsertTable
	Fault   string
}

// Replicas is the page on one table.
type Replicas struct {
	Cluster service.Cluster
	Table   service.UpsertTable
	// Newest is the last check that was asked for, and Shown the one whose report is on the page. Either may be nil.
	Newest  *service.ReplicaCheck
	Shown   *service.ReplicaCheckDetail
	History service.Page[service.ReplicaCheck]
	// Query holds check, cursor, partition and page.
	Query url.Values
	Form  Form
}

func (r Replicas) path() string { return ReplicasPath(r.Cluster.ID, r.Table.Name) }

func (r Replicas) busy() bool { return r.Newest != nil && r.Newest.Open() }

func (r Replicas) showsLatest() bool {
	return r.Shown != nil && r.Table.Latest != nil && r.Shown.ID == r.Table.Latest.ID
}

func (r Replicas) partitionPath(partition, page int) string {
	return withQuery(r.path(), "check", r.Shown.ID, "partition", strconv.Itoa(partition), "page", strconv.Itoa(page))
}

// A partition shows its worst few segments, until a person asks for all of it.
const (
	overviewSegments = 10
	pagedSegments    = 200
)

// partitionGrid is a stretch of one partition's segments, with a column for each server that holds any of them.
type partitionGrid struct {
	partition, total int
	servers          []string
	segments         []service.ReplicaSegment
	// nextPage is 0 if no segment follows.
	nextPage int
}

func (r Replicas) grids() (grids []partitionGrid) {
	chosen, err := strconv.Atoi(r.Query.Get("partition"))
	page, _ := strconv.Atoi(r.Query.Get("page"))
	for rest := r.Shown.Report.Segments; len(rest) > 0; {
		grid := partitionGrid{partition: rest[0].Partition}
		for grid.total < len(rest) && rest[grid.total].Partition == grid.partition {
			grid.total++
		}
		from, to, next := 0, overviewSegments, 1
		if err == nil {
			page = min(max(page, 1), len(r.Shown.Report.Segments))
			from, to, next = (page-1)*pagedSegments, page*pagedSegments, page+1
		}
		if grid.segments, rest = rest[min(from, grid.total):min(to, grid.total)], rest[grid.total:]; to < grid.total {
			grid.nextPage = next
		}
		for _, segment := range grid.segments {
			for _, replica := range segment.Replicas {
				grid.servers = append(grid.servers, replica.Server)
			}
		}
		slices.Sort(grid.servers)
		if grid.servers = slices.Compact(grid.servers); err != nil || grid.partition == chosen {
			grids = append(grids, grid)
		}
	}
	return grids
}

func partitionName(partition int) string {
	if partition == service.NoPartition {
		return "Uploaded segments"
	}
	return "Partition " + strconv.Itoa(partition)
}

func replicaOn(comparison service.ReplicaComparison, server string) (service.Replica, bool) {
	if i := slices.IndexFunc(comparison.Replicas, func(r service.Replica) bool { return r.Server == server }); i >= 0 {
		return comparison.Replicas[i], true
	}
	return service.Replica{}, false
}

func replicaVerdict(verdict service.ReplicaVerdict) (tone, string) {
	switch verdict {
	case service.ReplicasConsistent:
		return good, "Consistent"
	case service.ReplicasDiverged:
		return bad, "Diverged"
	default:
		return asking, "Unknown"
	}
}

func comparisonVerdict(comparison service.ReplicaComparison) (tone, string) {
	if comparison.SameFingerprint() {
		return passedOver, "Same fingerprint"
	}
	return replicaVerdict(comparison.Verdict)
}

func checkState(check service.ReplicaCheck) (tone, string) {
	switch check.State {
	case service.Queued:
		return waiting, "Queued"
	case service.Running:
		return live, "Checking"
	case service.Failed:
		return caution, "Failed"
	default:
		return replicaVerdict(service.ReplicaVerdict(check.Verdict))
	}
}

func checkKind(check service.ReplicaCheck) string {
	kind := "Check"
	switch {
	case check.Exact:
		kind = "Exact check"
	case check.Thorough:
		kind = "Thorough check"
	}
	if check.ReloadSegment != "" {
		return kind + " after reloading " + check.ReloadSegment
	}
	return kind
}

func tallyText(tally service.ReplicaTally) string {
	var parts []string
	for i, n := range []int{tally.Diverged, tally.Unknown - tally.SameFingerprint, tally.SameFingerprint, tally.Consistent} {
		if n > 0 {
			parts = append(parts, number(n)+" "+[]string{"diverged", "unknown", "with the same fingerprint", "consistent"}[i])
		}
	}
	if parts == nil {
		return "none"
	}
	return strings.Join(parts, ", ")
}

func checkSchedules() []option {
	return append(append([]option{{"", "Only when asked"}}, schedulePresets()[1:]...), option{OtherChoice, "Cron expression…"})
}

func checkScheduleText(schedule string) string {
	if i := slices.IndexFunc(checkSchedules(), func(o option) bool { return o.Value == schedule }); i >= 0 {
		return checkSchedules()[i].Label
	}
	return schedule
}

func exactTime(t time.Time) string { return t.UTC().Format("2 Jan 2006, 15:04:05 UTC") }

func onsetText(onset service.Onset) string {
	if onset.AgreedAt == nil {
		return "First seen on " + exactTime(onset.SeenAt) + "."
	}
	return "Began between " + exactTime(*onset.AgreedAt) + " and " + exactTime(onset.SeenAt) + "."
}

// SegmentDetail is the page behind a cell of the grid.
type SegmentDetail struct {
	Cluster service.Cluster
	Table   service.UpsertTable
	Check   service.ReplicaCheckDetail
	Segment service.ReplicaSegment
}

func bitmapTitle(comparison service.ReplicaComparison) string {
	title := "Live state"
	if strings.HasPrefix(string(comparison.Bitmap), "SNAPSHOT") {
		title = "Snapshot files"
	}
	if strings.HasSuffix(string(comparison.Bitmap), "_WITH_DELETE") {
		title += ", without deleted keys"
	}
	return title
}

// fact is a label and its value.
type fact struct{ label, value string }

func replicaFacts(replica service.Replica) (facts []fact) {
	if replica.Fingerprint != nil || replica.Total > 0 {
		valid := number(replica.Valid)
		if replica.Total > 0 {
			valid += " of " + number(replica.Total)
		}
		facts = append(facts, fact{"Valid rows", valid})
	}
	if replica.SegmentCRC != "" {
		facts = append(facts, fact{"Segment CRC", replica.SegmentCRC})
	}
	if replica.Fingerprint != nil {
		facts = append(facts, fact{"Fingerprint", fmt.Sprint(*replica.Fingerprint)})
	}
	return append(facts, captureFacts(replica.Capture, "Not known: the capture is ahead of the server's clock")...)
}

// captureFacts says ageless of a capture without an age, unless that is empty.
func captureFacts(capture *service.SnapshotCapture, ageless string) []fact {
	if capture == nil {
		return nil
	}
	facts := []fact{{"Recorded fingerprint", fmt.Sprint(capture.Fingerprint)}, {"Recorded type", capture.Type}, {"Captured", exactTime(capture.At)}}
	if capture.AgeMillis != nil {
		facts = append(facts, fact{"Age at the check", duration(time.Duration(*capture.AgeMillis) * time.Millisecond)})
	} else if ageless != "" {
		facts = append(facts, fact{"Age at the check", ageless})
	}
	if capture.ConsumingSegment == "" {
		return append(facts, fact{"Taken", "Not at a consumer's start"})
	}
	return append(facts, fact{"Taken at the start of", capture.ConsumingSegment}, fact{"Consumed up to", "Offset " + capture.ConsumedUpTo + ", exclusive"})
}

func docIDText(ids service.DocIDs) string {
	text := strings.ReplaceAll(strings.Trim(fmt.Sprint(ids.DocIDs), "[]"), " ", ", ")
	if more := ids.Count - int64(len(ids.DocIDs)); more > 0 {
		return text + " and " + number(more) + " more"
	}
	return text
}

// AddressForm edits where a cluster's servers are reached.
type AddressForm struct {
	Cluster service.Cluster
	// Own has the addresses that the cluster gives, and Saved the overrides. Fault is why Own is missing.
	Own, Saved map[string]service.ServerAddress
	Fault      string
	Form       Form
}

func (f AddressForm) servers() (ids []string) {
	for _, addresses := range []map[string]service.ServerAddress{f.Own, f.Saved} {
		for id := range addresses {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

func (f AddressForm) controls() []string {
	names := []string{"secret"}
	for _, id := range f.servers() {
		names = append(names, "servers."+id+".admin", "servers."+id+".query")
	}
	return names
}
