package serviceplan

// The limits on plans, orders and what they render to. docs/service-plans.md states them.
const (
	maxPlanBytes = 1 << 20
	// maxExpandedBytes bounds a parsed plan, with its aliases copied out and its regexes compiled.
	maxExpandedBytes = 2 << 20
	regexStepBytes   = 16
	maxProblems      = 50

	// maxValuesDepth and maxParameterDepth add up to what a ClusterHelmRelease accepts.
	maxValuesDepth    = 48
	maxParameterDepth = 16
	maxParameterBytes = 64 << 10
	// maxRecordBytes leaves room in the Secret that holds the record.
	maxRecordBytes = 512 << 10

	// maxInsertedBytes bounds what the expressions of one object, or of one chart's values, produce.
	maxInsertedBytes = 1 << 20
	// maxInstanceBytes bounds what all expressions of an instance produce.
	maxInstanceBytes = 8 << 20
	maxRandomLength  = 1024

	maxNameLength  = 63
	maxOutputBytes = 4096
)

// depth returns how many objects and lists lie inside one another in a value.
func depth(value any) int {
	deepest := 0
	switch value := value.(type) {
	case map[string]any:
		for _, member := range value {
			deepest = max(deepest, depth(member))
		}
	case []any:
		for _, item := range value {
			deepest = max(deepest, depth(item))
		}
	default:
		return 0
	}
	return deepest + 1
}
