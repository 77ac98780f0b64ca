package doctor

import (
	"fmt"
	"slices"
)

// Status is the outcome of a check.
type Status string

// The outcomes.
const (
	Pass Status = "pass"
	// Warn means that the clusters can be made, but something will or may go wrong later.
	Warn Status = "warn"
	// Fail means that something in the objects cannot be made.
	Fail Status = "fail"
	// Skipped means that the check could not be made, and says nothing either way.
	Skipped Status = "skipped"
)

// Check names a question. The names are part of the JSON output, so they never change.
type Check string

// The checks of this package. A caller may add results under names of its own.
const (
	ObjectsCheck       Check = "objects"
	ConnectionCheck    Check = "connection"
	EncryptionCheck    Check = "encryption"
	TokenCheck         Check = "token"
	VersionCheck       Check = "version"
	RightsCheck        Check = "rights"
	TemplateCheck      Check = "template"
	ImageCheck         Check = "image"
	DatastoreCheck     Check = "datastore"
	NetworkCheck       Check = "network"
	SecurityGroupCheck Check = "security-group"
	LeasesCheck        Check = "leases"
	QuotaCheck         Check = "quota"
	NodesCheck         Check = "nodes"
	QuarantineCheck    Check = "quarantine"
	BootCheck          Check = "boot"
	PowerCheck         Check = "power"
	OmniRoleCheck      Check = "omni-role"
	OmniVersionsCheck  Check = "omni-versions"
	PodUIDCheck        Check = "pod-uid"
)

// Result is one answer. It holds no secret.
type Result struct {
	Check Check `json:"check"`
	// Subject is the object that the answer is about, as "Kind namespace/name".
	Subject string `json:"subject"`
	Status  Status `json:"status"`
	Message string `json:"message"`
	// Fix is what to do. Every failure and warning has one.
	Fix string `json:"fix,omitempty"`
}

// Report is the results in the order that they were found.
type Report struct {
	Results []Result `json:"results"`
}

// Add appends a result, unless the report has it.
func (r *Report) Add(result Result) {
	if !slices.Contains(r.Results, result) {
		r.Results = append(r.Results, result)
	}
}

// Count returns how many results have the status.
func (r *Report) Count(status Status) (count int) {
	for _, result := range r.Results {
		if result.Status == status {
			count++
		}
	}
	return count
}

// About returns what adds the results of one subject.
func (r *Report) About(subject string) Findings { return Findings{r, subject} }

// Findings adds results about one subject to a report.
type Findings struct {
	report  *Report
	subject string
}

// Passf adds a pass.
func (f Findings) Passf(check Check, format string, args ...any) {
	f.add(check, Pass, "", format, args...)
}

// Skipf adds a check that could not be made.
func (f Findings) Skipf(check Check, format string, args ...any) {
	f.add(check, Skipped, "", format, args...)
}

// Warnf adds a warning.
func (f Findings) Warnf(check Check, fix, format string, args ...any) {
	f.add(check, Warn, fix, format, args...)
}

// Failf adds a failure.
func (f Findings) Failf(check Check, fix, format string, args ...any) {
	f.add(check, Fail, fix, format, args...)
}

func (f Findings) add(check Check, status Status, fix, format string, args ...any) {
	f.report.Add(Result{Check: check, Subject: f.subject, Status: status, Message: fmt.Sprintf(format, args...), Fix: fix})
}
