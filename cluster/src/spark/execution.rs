//! One statement running on Spark, which reattaches after a broken connection.

use arrow::array::{AsArray, RecordBatch, StringArray};
use arrow::buffer::Buffer;
use arrow::datatypes::Int32Type;
use arrow::ipc::reader::StreamDecoder;
use firesteel_core::{Flow, Result};
use firesteel_exec::check_cancelled;
use futures::stream;
use tonic::{Status, Streaming};
use uuid::Uuid;

use super::blocking::{finish, wait};
use super::client::{Client, RETRY_PAUSES};
use super::messages::{
    Empty, ExecutePlanRequest, ExecutePlanResponse, INTERRUPT_OPERATION, InterruptRequest, Plan,
    ReattachExecuteRequest, ReattachOptions, Relation, ReleaseExecuteRequest, RequestOption,
};
use crate::worker::rows::damaged;

/// Is called with the numbers of finished tasks and of all tasks.
pub(super) type Progress<'a> = &'a dyn Fn(usize, usize);

/// Runs `plan`, and gives `receive` its rows in order. Spark stops it if this returns before its end.
pub(super) fn execute(
    client: &Client,
    plan: Plan,
    progress: Progress<'_>,
    receive: &mut dyn FnMut(&RecordBatch) -> Result<Flow>,
) -> Result<Flow> {
    let mut execution = Execution::new(client, plan);
    while !execution.is_complete {
        let response = execution.next_response(progress)?;
        let mut bytes = Buffer::from(response.arrow_batch.unwrap_or_default().data);
        let mut decoder = StreamDecoder::new();
        while let Some(batch) = decoder.decode(&mut bytes)? {
            if receive(&batch)? == Flow::Enough {
                return Ok(Flow::Enough);
            }
        }
    }
    Ok(Flow::More)
}

/// Runs a statement that has no rows, and returns the relation that it makes, if any.
pub(super) fn run(client: &Client, plan: Plan, progress: Progress<'_>) -> Result<Option<Relation>> {
    let (mut execution, mut made) = (Execution::new(client, plan), None);
    while !execution.is_complete {
        let response = execution.next_response(progress)?;
        if let Some(result) = response.checkpoint_result {
            made = Some(Relation { remote: Some(result.relation), ..Relation::default() });
        }
        made = made.or(response.sql_command_result.map(|result| result.relation));
    }
    Ok(made)
}

/// Runs a statement that only cleans up, even in a query that is cancelled.
pub(super) fn clean_up(client: &Client, plan: Plan) {
    let mut execution = Execution::new(client, plan);
    finish(async {
        while !execution.is_complete {
            execution.receive().await?;
        }
        Result::<(), Status>::Ok(())
    });
}

pub(super) fn numbers(batch: &RecordBatch, index: usize) -> Result<&[i32]> {
    let column = batch.columns().get(index).and_then(|c| c.as_primitive_opt::<Int32Type>());
    Ok(column.ok_or_else(|| damaged("a column of numbers is missing"))?.values())
}

pub(super) fn strings(batch: &RecordBatch, index: usize) -> Result<&StringArray> {
    let column = batch.columns().get(index).and_then(|column| column.as_string_opt());
    column.ok_or_else(|| damaged("a column of strings is missing"))
}

struct Execution<'a> {
    client: &'a Client,
    plan: Plan,
    id: String,
    /// Whether the request may have reached Spark.
    is_sent: bool,
    responses: Option<Streaming<ExecutePlanResponse>>,
    last_response_id: Option<String>,
    is_complete: bool,
}

impl<'a> Execution<'a> {
    fn new(client: &'a Client, plan: Plan) -> Self {
        let id = Uuid::new_v4().to_string();
        let (responses, last_response_id) = (None, None);
        Self { client, plan, id, is_sent: false, responses, last_response_id, is_complete: false }
    }

    fn next_response(&mut self, progress: Progress<'_>) -> Result<ExecutePlanResponse> {
        check_cancelled()?;
        let response = self.receive_with_retries()?;
        if let Some(report) = &response.execution_progress {
            let done = report.stages.iter().map(|stage| stage.num_completed_tasks as usize).sum();
            progress(done, report.stages.iter().map(|stage| stage.num_tasks as usize).sum());
        }
        Ok(response)
    }

    fn receive_with_retries(&mut self) -> Result<ExecutePlanResponse> {
        let mut pauses = RETRY_PAUSES.into_iter();
        loop {
            // An interruption must not overtake the request that it is meant for.
            let first = if self.is_sent { None } else { finish(self.receive()) };
            match first.map_or_else(|| wait(self.receive()), Ok)? {
                Ok(response) => return Ok(response),
                Err(status) if self.never_arrived(&status) && pauses.next().is_some() => {
                    self.is_sent = false;
                }
                Err(status) => self.client.pause_after(&status, &mut pauses)?,
            }
        }
    }

    fn never_arrived(&self, status: &Status) -> bool {
        self.last_response_id.is_none() && status.message().contains("OPERATION_NOT_FOUND")
    }

    /// Spark ends a stream of responses every so often, and another goes on from there.
    async fn receive(&mut self) -> Result<ExecutePlanResponse, Status> {
        loop {
            let mut responses = match self.responses.take() {
                Some(responses) => responses,
                None => self.attach().await?,
            };
            if let Some(response) = responses.message().await? {
                self.is_complete = response.result_complete.is_some();
                self.last_response_id = Some(response.response_id.clone());
                self.responses = Some(responses);
                return Ok(response);
            }
        }
    }

    async fn attach(&mut self) -> Result<Streaming<ExecutePlanResponse>, Status> {
        let (Client { channel, address, server_id, .. }, operation_id) =
            (self.client, self.id.clone());
        if std::mem::replace(&mut self.is_sent, true) {
            let last_response_id = self.last_response_id.clone();
            let request = ReattachExecuteRequest { operation_id, last_response_id };
            return channel.listen("ReattachExecute", stream::iter([request])).await;
        }
        let request = ExecutePlanRequest {
            plan: self.plan.clone(),
            client_type: address.user_agent.clone(),
            request_option: RequestOption {
                reattach_options: ReattachOptions { reattachable: true },
            },
            operation_id,
            client_observed_server_side_session_id: server_id.to_string(),
        };
        channel.listen("ExecutePlan", stream::iter([request])).await
    }
}

impl Drop for Execution<'_> {
    fn drop(&mut self) {
        if !self.is_sent {
            return;
        }
        let operation_id = self.id.clone();
        if !self.is_complete {
            let request = InterruptRequest { interrupt_type: INTERRUPT_OPERATION, operation_id };
            self.client.clean_up("Interrupt", request);
        }
        let request =
            ReleaseExecuteRequest { operation_id: self.id.clone(), release_all: Empty {} };
        self.client.clean_up_later("ReleaseExecute", request);
    }
}
