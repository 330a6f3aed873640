//! The names of the classes whose objects are sent to the driver.

macro_rules! written {
    ($($name:ident = $package:ident $class:literal,)*) => {
        $(pub const $name: &str = concat!($package!(), $class);)*
        /// All that must be read from the application's jars.
        pub const WRITTEN: &[&str] = &[$($name),*];
    };
}
macro_rules! message {
    () => {
        "org.apache.spark.scheduler.cluster.CoarseGrainedClusterMessages$"
    };
}
macro_rules! spark {
    () => {
        "org.apache.spark."
    };
}
macro_rules! scala {
    () => {
        "scala."
    };
}

/// How the names of the scheduler's messages begin.
pub const MESSAGE_PREFIX: &str = message!();

written! {
    ADD_WEB_UI_FILTER = message "AddWebUIFilter",
    DECOMMISSION_HOST = message "DecommissionExecutorsOnHost",
    IS_EXECUTOR_ALIVE = message "IsExecutorAlive",
    PROCESS_ADDED = message "MiscellaneousProcessAdded",
    REGISTER_CLUSTER_MANAGER = message "RegisterClusterManager",
    REMOVE_EXECUTOR = message "RemoveExecutor",
    RETRIEVE_LAST_EXECUTOR_ID = message "RetrieveLastAllocatedExecutorId$",
    RETRIEVE_TOKENS = message "RetrieveDelegationTokens$",
    CHECK_EXISTENCE = spark "rpc.netty.RpcEndpointVerifier$CheckExistence",
    ENDPOINT_ADDRESS = spark "rpc.RpcEndpointAddress",
    ENDPOINT_REF = spark "rpc.RpcEndpointRef",
    NETTY_ENDPOINT_REF = spark "rpc.netty.NettyRpcEndpointRef",
    RPC_TIMEOUT = spark "rpc.RpcTimeout",
    EXECUTOR_EXITED = spark "scheduler.ExecutorExited",
    LOSS_REASON = spark "scheduler.ExecutorLossReason",
    PROCESS_DETAILS = spark "scheduler.MiscellaneousProcessDetails",
    FINITE_DURATION = scala "concurrent.duration.FiniteDuration",
    MODULE_PROXY = scala "runtime.ModuleSerializationProxy",
    EMPTY_MAP = scala "collection.immutable.Map$EmptyMap$",
    MAP1 = scala "collection.immutable.Map$Map1",
    MAP2 = scala "collection.immutable.Map$Map2",
    MAP3 = scala "collection.immutable.Map$Map3",
    MAP4 = scala "collection.immutable.Map$Map4",
}
