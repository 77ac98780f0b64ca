package shared

// RetryAnnotation asks for another try whenever its value changes; the value means nothing. On a Cluster, the steps
// that have failed are made again at once. On an OpenNebulaConnection, the networks are listed again.
const RetryAnnotation = KeyPrefix + "retry"
