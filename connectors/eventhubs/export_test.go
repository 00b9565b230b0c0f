package eventhubs

import "decant/connectors"

// Confine does what an EntityPath in the connection string does.
func Confine(source connectors.DataSourceExplorer, hub string) { source.(*explorer).hub = hub }
