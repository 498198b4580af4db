//! The messages of Spark Connect, with just the fields that are used here.
//!
//! The cases of a `oneof` are declared as optional fields, which they equal on the wire.

use prost::Message;
use prost::bytes::Bytes;

use super::table::{Filter, Limit, Read, ToDf};

/// The fields that every request begins with. They are encoded in front of the rest.
#[derive(Clone, Message)]
pub(super) struct Identity {
    #[prost(string, tag = 1)]
    pub session_id: String,
    #[prost(message, required, tag = 2)]
    pub user_context: UserContext,
}

#[derive(Clone, Message)]
pub(super) struct UserContext {
    #[prost(string, tag = 1)]
    pub user_id: String,
}

#[derive(Clone, Message)]
pub(super) struct Empty {}

#[derive(Clone, Message)]
pub(super) struct ConfigRequest {
    #[prost(message, required, tag = 3)]
    pub operation: ConfigOperation,
}

#[derive(Clone, Message)]
pub(super) struct ConfigOperation {
    #[prost(message, optional, tag = 1)]
    pub set: Option<SetConfig>,
    #[prost(message, optional, tag = 4)]
    pub get_option: Option<GetConfig>,
}

#[derive(Clone, Message)]
pub(super) struct SetConfig {
    #[prost(message, repeated, tag = 1)]
    pub pairs: Vec<KeyValue>,
    #[prost(bool, tag = 2)]
    pub silent: bool,
}

#[derive(Clone, Message)]
pub(super) struct GetConfig {
    #[prost(string, repeated, tag = 1)]
    pub keys: Vec<String>,
}

#[derive(Clone, Message)]
pub(super) struct KeyValue {
    #[prost(string, tag = 1)]
    pub key: String,
    #[prost(string, optional, tag = 2)]
    pub value: Option<String>,
}

#[derive(Clone, Message)]
pub(super) struct ConfigResponse {
    #[prost(message, repeated, tag = 2)]
    pub pairs: Vec<KeyValue>,
    #[prost(string, tag = 4)]
    pub server_side_session_id: String,
}

#[derive(Clone, Message)]
pub(super) struct AddArtifactsRequest {
    #[prost(message, optional, tag = 3)]
    pub batch: Option<ArtifactBatch>,
    #[prost(message, optional, tag = 4)]
    pub begin_chunk: Option<BeginChunkedArtifact>,
    #[prost(message, optional, tag = 5)]
    pub chunk: Option<ArtifactChunk>,
}

#[derive(Clone, Message)]
pub(super) struct ArtifactBatch {
    #[prost(message, required, tag = 1)]
    pub artifact: SingleChunkArtifact,
}

#[derive(Clone, Message)]
pub(super) struct SingleChunkArtifact {
    #[prost(string, tag = 1)]
    pub name: String,
    #[prost(message, required, tag = 2)]
    pub data: ArtifactChunk,
}

#[derive(Clone, Message)]
pub(super) struct BeginChunkedArtifact {
    #[prost(string, tag = 1)]
    pub name: String,
    #[prost(uint64, tag = 2)]
    pub total_bytes: u64,
    #[prost(uint64, tag = 3)]
    pub num_chunks: u64,
    #[prost(message, required, tag = 4)]
    pub initial_chunk: ArtifactChunk,
}

#[derive(Clone, Message)]
pub(super) struct ArtifactChunk {
    #[prost(bytes = "bytes", tag = 1)]
    pub data: Bytes,
    #[prost(uint32, tag = 2)]
    pub crc: u32,
}

#[derive(Clone, Message)]
pub(super) struct AddArtifactsResponse {
    #[prost(message, required, tag = 1)]
    pub artifact: ArtifactSummary,
}

#[derive(Clone, Message)]
pub(super) struct ArtifactSummary {
    #[prost(bool, tag = 2)]
    pub is_crc_successful: bool,
}

#[derive(Clone, Message)]
pub(super) struct ExecutePlanRequest {
    #[prost(message, required, tag = 3)]
    pub plan: Plan,
    #[prost(string, tag = 4)]
    pub client_type: String,
    #[prost(message, required, tag = 5)]
    pub request_option: RequestOption,
    #[prost(string, tag = 6)]
    pub operation_id: String,
    #[prost(string, tag = 8)]
    pub client_observed_server_side_session_id: String,
}

#[derive(Clone, Message)]
pub(super) struct Plan {
    #[prost(message, optional, tag = 1)]
    pub root: Option<Relation>,
    #[prost(message, optional, tag = 2)]
    pub command: Option<Command>,
}

impl Plan {
    pub fn sql(query: String) -> Self {
        Self { root: Some(Relation::sql(query)), command: None }
    }

    pub fn command(command: Command) -> Self {
        Self { root: None, command: Some(command) }
    }
}

#[derive(Clone, Message)]
pub(super) struct Command {
    #[prost(message, optional, tag = 3)]
    pub create_view: Option<CreateView>,
    #[prost(message, optional, tag = 5)]
    pub sql: Option<SqlCommand>,
    #[prost(message, optional, tag = 14)]
    pub checkpoint: Option<Checkpoint>,
    #[prost(message, optional, tag = 15)]
    pub remove_relation: Option<RemoveRelation>,
}

#[derive(Clone, Message)]
pub(super) struct SqlCommand {
    #[prost(message, required, tag = 6)]
    pub input: Relation,
}

/// The rows of a command that has run, or else the query that was given.
#[derive(Clone, Message)]
pub(super) struct SqlCommandResult {
    #[prost(message, required, tag = 1)]
    pub relation: Relation,
}

#[derive(Clone, Message)]
pub(super) struct CreateView {
    #[prost(message, required, tag = 1)]
    pub input: Relation,
    #[prost(string, tag = 2)]
    pub name: String,
}

#[derive(Clone, Message)]
pub(super) struct Relation {
    #[prost(message, optional, tag = 2)]
    pub read: Option<Read>,
    #[prost(message, optional, tag = 4)]
    pub filter: Option<Filter>,
    #[prost(message, optional, tag = 8)]
    pub limit: Option<Limit>,
    #[prost(message, optional, tag = 10)]
    pub sql: Option<Sql>,
    /// Rows that Spark gave, which only Spark reads.
    #[prost(bytes = "bytes", optional, tag = 11)]
    pub local: Option<Bytes>,
    #[prost(message, optional, tag = 18)]
    pub to_df: Option<ToDf>,
    #[prost(message, optional, tag = 37)]
    pub remote: Option<RemoteRelation>,
}

impl Relation {
    pub fn sql(query: String) -> Self {
        Self { sql: Some(Sql { query }), ..Self::default() }
    }
}

#[derive(Clone, Message)]
pub(super) struct RemoteRelation {
    #[prost(string, tag = 1)]
    pub relation_id: String,
}

#[derive(Clone, Message)]
pub(super) struct Checkpoint {
    #[prost(message, required, tag = 1)]
    pub relation: Relation,
    #[prost(bool, tag = 2)]
    pub local: bool,
    #[prost(bool, tag = 3)]
    pub eager: bool,
    #[prost(message, required, tag = 4)]
    pub storage_level: StorageLevel,
}

#[derive(Clone, Message)]
pub(super) struct StorageLevel {
    #[prost(bool, tag = 1)]
    pub use_disk: bool,
    #[prost(bool, tag = 2)]
    pub use_memory: bool,
    #[prost(int32, tag = 5)]
    pub replication: i32,
}

#[derive(Clone, Message)]
pub(super) struct CheckpointResult {
    #[prost(message, required, tag = 1)]
    pub relation: RemoteRelation,
}

#[derive(Clone, Message)]
pub(super) struct RemoveRelation {
    #[prost(message, required, tag = 1)]
    pub relation: RemoteRelation,
}

#[derive(Clone, Message)]
pub(super) struct Sql {
    #[prost(string, tag = 1)]
    pub query: String,
}

#[derive(Clone, Message)]
pub(super) struct RequestOption {
    #[prost(message, required, tag = 1)]
    pub reattach_options: ReattachOptions,
}

#[derive(Clone, Message)]
pub(super) struct ReattachOptions {
    #[prost(bool, tag = 1)]
    pub reattachable: bool,
}

#[derive(Clone, Message)]
pub(super) struct ExecutePlanResponse {
    #[prost(message, optional, tag = 2)]
    pub arrow_batch: Option<ArrowBatch>,
    #[prost(message, optional, tag = 5)]
    pub sql_command_result: Option<SqlCommandResult>,
    #[prost(string, tag = 13)]
    pub response_id: String,
    #[prost(message, optional, tag = 14)]
    pub result_complete: Option<Empty>,
    #[prost(message, optional, tag = 18)]
    pub execution_progress: Option<ExecutionProgress>,
    #[prost(message, optional, tag = 19)]
    pub checkpoint_result: Option<CheckpointResult>,
}

#[derive(Clone, Message)]
pub(super) struct ArrowBatch {
    /// An Arrow IPC stream.
    #[prost(bytes = "bytes", tag = 2)]
    pub data: Bytes,
}

#[derive(Clone, Message)]
pub(super) struct ExecutionProgress {
    #[prost(message, repeated, tag = 1)]
    pub stages: Vec<StageInfo>,
}

#[derive(Clone, Message)]
pub(super) struct StageInfo {
    #[prost(uint32, tag = 2)]
    pub num_tasks: u32,
    #[prost(uint32, tag = 3)]
    pub num_completed_tasks: u32,
}

#[derive(Clone, Message)]
pub(super) struct ReattachExecuteRequest {
    #[prost(string, tag = 3)]
    pub operation_id: String,
    #[prost(string, optional, tag = 5)]
    pub last_response_id: Option<String>,
}

#[derive(Clone, Message)]
pub(super) struct ReleaseExecuteRequest {
    #[prost(string, tag = 3)]
    pub operation_id: String,
    #[prost(message, required, tag = 5)]
    pub release_all: Empty,
}

#[derive(Clone, Message)]
pub(super) struct InterruptRequest {
    #[prost(int32, tag = 4)]
    pub interrupt_type: i32,
    #[prost(string, tag = 6)]
    pub operation_id: String,
}

/// The `interrupt_type` that picks one operation by its id.
pub(super) const INTERRUPT_OPERATION: i32 = 3;
