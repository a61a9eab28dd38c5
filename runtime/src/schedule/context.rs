//! Contexts: the devices that a family of objects may use, and where their errors are reported.

use std::sync::Arc;

use gantry_cl_headers::*;

use super::Queues;
use crate::object::{Destructors, Header};
use crate::storage::SparesGuard;
use crate::storage::svm::SvmHeap;
use crate::{Device, Result, ensure, settings};

/// Receives the reason for each error that concerns a context.
pub type ErrorListener = Box<dyn Fn(&str) + Send + Sync>;

pub struct Context {
    pub header: Header,
    pub destructors: Destructors,
    pub svm: SvmHeap,
    pub queues: Queues,
    devices: Vec<Arc<Device>>,
    properties: Vec<cl_context_properties>,
    listener: Option<ErrorListener>,
    /// After `svm`, whose pages become spares.
    _spares: SparesGuard,
}

impl Context {
    /// A device that is listed twice counts once. `properties` is only kept for queries.
    pub fn new(
        listed: &[Arc<Device>],
        properties: Vec<cl_context_properties>,
        listener: Option<ErrorListener>,
    ) -> Arc<Self> {
        let mut devices: Vec<Arc<Device>> = Vec::new();
        for device in listed {
            if !devices.iter().any(|known| Arc::ptr_eq(known, device)) {
                devices.push(device.clone());
            }
        }
        Arc::new(Self {
            header: Header::default(),
            destructors: Destructors::default(),
            svm: SvmHeap::new(Device::around(&devices)),
            queues: Queues::default(),
            devices,
            properties,
            listener,
            _spares: SparesGuard,
        })
    }

    pub fn devices(&self) -> &[Arc<Device>] {
        &self.devices
    }

    /// The device whose threads and node its memory belongs with.
    pub fn home(&self) -> &Arc<Device> {
        Device::around(&self.devices)
    }

    pub fn properties(&self) -> &[cl_context_properties] {
        &self.properties
    }

    pub fn check_device(&self, device: &Arc<Device>) -> Result<()> {
        let known = self.devices.iter().any(|known| Arc::ptr_eq(known, device));
        ensure!(known, CL_INVALID_DEVICE, "the device is not one of the context's");
        Ok(())
    }

    /// Refuses an object, called `what` in the reason, whose context is `other` and not this one.
    pub fn check_same(&self, other: &Context, what: &str) -> Result<()> {
        ensure!(std::ptr::eq(self, other), CL_INVALID_CONTEXT, "{what} belongs to another context");
        Ok(())
    }

    /// Passes the reason for an error to the log and the application. Hold no lock: the listener
    /// may call the API.
    pub fn report(&self, message: &str) {
        settings::log(message);
        self.notify(message);
    }

    /// As [`Self::report`], for a reason that is in the log already.
    pub(crate) fn notify(&self, message: &str) {
        if let Some(listener) = &self.listener {
            listener(message);
        }
    }
}
